// eslint-disable-next-line @nx/enforce-module-boundaries -- the root's package.json is the one that is published
import manifest from '../../../package.json?raw';

export function version(): string {
  return (JSON.parse(manifest) as { version: string }).version;
}
