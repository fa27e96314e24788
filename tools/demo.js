import { bootstrap, runOrExit } from './bootstrap.js';

bootstrap();
runOrExit('npm', ['run', '--silent', 'build']);

// The demo runs in this very process, so it gets our arguments and signals.
const { register } = await import('tsx/esm/api');
register();
const { pathWithTools } = await import('@tenantry/toolchain');
process.env.PATH = pathWithTools();
await import(new URL('demo/src/main.ts', import.meta.url).href);
