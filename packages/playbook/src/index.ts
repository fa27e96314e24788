export { createAnalyser } from './analyser.ts';
export type { Analyser, Analysis, Files, Request } from './types.ts';
export { locatorInScalar } from './yaml/scalar-locator.ts';
