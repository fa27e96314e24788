import { bundle } from './bundle.js';

try {
  await bundle();
} catch (error) {
  const printedByEsbuild = 'errors' in error;
  if (!printedByEsbuild) throw error;
  process.exitCode = 1;
}
