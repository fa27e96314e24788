import { readChartRelease } from './chart-release.ts';
import { readKustomizeRelease } from './kustomize.ts';
import type { SourceReader } from './source-reader.ts';
import { readTemplateRelease } from './template.ts';

/** By the key of `spec` that says what a release is made from. */
export const SOURCE_READERS: Readonly<Record<string, SourceReader>> = {
  chart: readChartRelease,
  template: readTemplateRelease,
  kustomize: readKustomizeRelease,
};
