import { execFileSync } from 'node:child_process';
import { realpathSync } from 'node:fs';

export const root = realpathSync(new URL('../..', import.meta.url));

/** All that the package holds comes from these two and what they depend on. */
export const SHIPPED_WORKSPACES = ['--workspace=apps/cli', '--workspace=apps/web'];

/** Runs npm on this checkout, whatever the npm that started us was told, and gives its output. */
export function npm(...args) {
  const here = [`--prefix=${root}`, '--global=false', '--location=project', '--dry-run=false', '--json=false'];
  return execFileSync('npm', [...here, ...args], { cwd: root, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
}
