export { createAnalyser } from './analyser.ts';
export type { Analyser, Analysis, FileEntry, Files, PlaybookSource, Request } from './types.ts';
export { locatorInScalar } from './yaml/scalar-locator.ts';
