import { ensureToolchain } from './toolchain.ts';

try {
  await ensureToolchain();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
