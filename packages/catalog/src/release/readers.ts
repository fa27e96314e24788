import { readChartRelease } from './chart-release.ts';
import type { SourceReader } from './source-reader.ts';

/** By the key of `spec` that says what a release is made from. */
export const SOURCE_READERS: Readonly<Record<string, SourceReader>> = {
  chart: readChartRelease,
};
