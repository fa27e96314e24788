import type { Environment } from '@tenantry/model';
import { readNotifyUrl, secretsOfNotifyUrl } from './notify-url.ts';
import { passwordOf, readSecret } from './secrets.ts';

const VARIABLES = [
  'TENANTRY_FORGE_TOKEN',
  'TENANTRY_GIT_TOKEN',
  'TENANTRY_GITHUB_APP_KEY',
  'TENANTRY_WEBHOOK_SECRET',
  'TENANTRY_DASHBOARD_TOKEN',
  'TENANTRY_SEAL_KEY',
  'TENANTRY_AGE_KEY',
  'TENANTRY_SIGNING_KEY',
];

/** Every secret that this process was given, to be masked in all that it says. */
export function ownSecrets(
  { repo, forgeUrl, redis }: { repo?: string; forgeUrl?: string; redis?: string },
  env: Environment,
): string[] {
  return [
    ...VARIABLES.map((name) => ifReadable(() => readSecret(env, name))),
    ...secretsOfNotifyUrl(ifReadable(() => readNotifyUrl(env))),
    ...[repo, forgeUrl, redis].map(passwordOf),
  ].filter((secret) => secret !== undefined);
}

/** Whatever needs the secret tells why it is not. */
function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
