// Runs on a fresh clone, so it may import nothing but Node's own modules until dependencies are installed.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';

const root = new URL('..', import.meta.url);

/** Does nothing where they match the lockfile. */
export async function installDependencies() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < 20 || (major === 20 && minor < 19)) {
    console.error(`Tenantry needs Node 20.19 or later, and this is ${process.versions.node}.`);
    process.exit(1);
  }
  if (!dependenciesMatchLockfile()) await runOrExit('npm', ['ci', '--include=dev', '--no-audit', '--no-fund']);
}

/** Tells whether it succeeded. With `aside`, its output is printed whole when it ends, as others run beside it. */
export async function run(command, args, { aside = false, env } = {}) {
  const child = spawn(command, args, { cwd: root, env, stdio: aside ? ['ignore', 'pipe', 'pipe'] : 'inherit' });
  const output = [];
  for (const stream of [child.stdout, child.stderr]) stream?.on('data', (data) => output.push(data));
  const [code] = await once(child, 'close');
  for (const data of output) process.stdout.write(data);
  return code === 0;
}

export async function runOrExit(command, args) {
  if (!(await run(command, args))) process.exit(1);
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
