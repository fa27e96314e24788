import { installDependencies, run } from './bootstrap.js';

// A larger young generation spares ESLint and Prettier most of their garbage collection.
const env = { ...process.env, NODE_OPTIONS: `--max-semi-space-size=64 ${process.env.NODE_OPTIONS ?? ''}` };
const failed = [];

await installDependencies();
// The checks use a core each, so the tests wait for the tools alone.
const checking = Promise.all(['lint', 'format:check', 'typecheck'].map(runScript));
await runScript('toolchain');
if (failed.length === 0 && !(await run('node_modules/.bin/vitest', ['run', ...process.argv.slice(2)]))) {
  failed.push('vitest');
}
await checking;
if (failed.length > 0) {
  console.error(`Failed: ${failed.join(', ')}`);
  process.exitCode = 1;
}

async function runScript(script) {
  if (!(await run('npm', ['run', script], { aside: true, env }))) failed.push(`npm run ${script}`);
}
