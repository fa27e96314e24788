// Runs on a fresh clone, so it may import nothing but Node's own modules until dependencies are installed.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = new URL('..', import.meta.url);

/** Does nothing where they match the lockfile. */
export function installDependencies() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    console.error(`Tenantry needs Node 20.19 or later, and this is ${process.versions.node}.`);
    process.exit(1);
  }
  if (!dependenciesMatchLockfile()) runOrExit('npm', ['ci', '--include=dev', '--no-audit', '--no-fund']);
}

export function runOrExit(command, args) {
  const { status, error } = spawnSync(command, args, { cwd: fileURLToPath(root), stdio: 'inherit' });
  if (error) console.error(`Could not run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** npm records what it installed in a lockfile of its own, which it writes last. */
function dependenciesMatchLockfile() {
  const record = new URL('node_modules/.package-lock.json', root);
  if (!existsSync(record)) return false;
  const installed = lockedPackages(record);
  return Object.entries(lockedPackages(new URL('package-lock.json', root)))
    .filter(([path]) => path.includes('node_modules/'))
    .every(([path, { version, optional }]) => (installed[path] ? installed[path].version === version : optional));
}

function lockedPackages(lockfile) {
  return JSON.parse(readFileSync(lockfile, 'utf8')).packages;
}
