export { ensureChromium, ensureHelmfile, ensureToolchain, pathWithTools, toolPath } from './toolchain.ts';
