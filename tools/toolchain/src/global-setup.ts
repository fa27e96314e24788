import { ensureToolchain, pathWithTools } from './toolchain.ts';

/** Vitest runs this before it starts its workers, which inherit PATH. */
export async function setup(): Promise<void> {
  await ensureToolchain();
  process.env.PATH = pathWithTools();
}
