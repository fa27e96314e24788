export type { Analyser, Analysis, Files, Request } from './types.ts';
