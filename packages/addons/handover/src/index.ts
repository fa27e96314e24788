export { handoverOwnership } from './claims.ts';
export { convertHint } from './convert-hint.ts';
export { handoverStep } from './step.ts';
