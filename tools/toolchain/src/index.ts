export { ensureHelmfile, ensureToolchain, pathWithTools, toolPath } from './toolchain.ts';
