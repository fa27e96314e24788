import { bootstrap, runOrExit } from './bootstrap.js';

bootstrap();
for (const script of ['format:check', 'lint', 'typecheck']) runOrExit('npm', ['run', script]);
runOrExit('node_modules/.bin/vitest', ['run', ...process.argv.slice(2)]);
