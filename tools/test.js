import { installDependencies, runOrExit, runScriptsOrExit } from './bootstrap.js';

installDependencies();
await runScriptsOrExit(['toolchain', 'format:check', 'lint', 'typecheck']);
runOrExit('node_modules/.bin/vitest', ['run', ...process.argv.slice(2)]);
