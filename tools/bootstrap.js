// Runs on a fresh clone, so it may import nothing but Node's own modules until dependencies are installed.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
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

/** Runs npm scripts side by side. Each one's output is printed whole when it ends. */
export async function runScriptsOrExit(scripts) {
  const codes = await Promise.all(scripts.map(runScript));
  const failed = scripts.filter((_, index) => codes[index] !== 0);
  if (failed.length === 0) return;
  console.error(`Failed: ${failed.map((script) => `npm run ${script}`).join(', ')}`);
  process.exit(1);
}

async function runScript(script) {
  const child = spawn('npm', ['run', script], { cwd: fileURLToPath(root), stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text));
  const [code] = await once(child, 'close');
  await new Promise((resolve) => process.stdout.write(output, resolve));
  return code;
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
