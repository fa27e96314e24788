export { ensureToolchain, pathWithTools, toolPath } from './toolchain.ts';
