// `node tools/launch.js TOOL ARGS` prepares a fresh clone, and runs tools/TOOL on the bundled CLI.
import { installDependencies, runOrExit } from './bootstrap.js';

await installDependencies();
for (const script of ['toolchain', 'build']) await runOrExit('npm', ['run', '--silent', script]);

// The tool runs in this very process, so it gets our arguments and signals.
const { register } = await import('tsx/esm/api');
register();
const { pathWithTools } = await import('@tenantry/toolchain');
process.env.PATH = pathWithTools();
const [tool] = process.argv.splice(2, 1);
await import(new URL(`${tool}/src/main.ts`, import.meta.url).href);
