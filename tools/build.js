import { bundleAll } from './bundle.js';

try {
  await bundleAll();
} catch (error) {
  const printedByEsbuild = 'warnings' in error;
  if (!printedByEsbuild) throw error;
  process.exitCode = 1;
}
