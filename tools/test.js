import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { installDependencies } from './bootstrap.js';

const cwd = new URL('..', import.meta.url);
const failed = [];

installDependencies();
// Lint takes longest and uses one core, so the tests do not wait for it.
const linting = runScript('lint');
await Promise.all(['toolchain', 'format:check', 'typecheck'].map(runScript));
if (failed.length === 0) {
  await finish(
    'vitest',
    spawn('node_modules/.bin/vitest', ['run', ...process.argv.slice(2)], { cwd, stdio: 'inherit' }),
  );
}
await linting;
if (failed.length > 0) {
  console.error(`Failed: ${failed.join(', ')}`);
  process.exitCode = 1;
}

/** Its output is printed whole when it ends, as others run beside it. */
async function runScript(script) {
  const child = spawn('npm', ['run', script], { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text));
  await finish(`npm run ${script}`, child);
  process.stdout.write(output);
}

async function finish(name, child) {
  const [code] = await once(child, 'close');
  if (code !== 0) failed.push(name);
}
