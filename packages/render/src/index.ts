export { builtinValuesSchema } from './chart/builtin.ts';
export { Helm } from './helm/helm.ts';
export { Programs } from './programs.ts';
export { merge, mergeLayers } from './layers.ts';
export { createRenderer } from './renderer.ts';
export type {
  RenderBatch,
  RenderContext,
  Renderer,
  RenderIdentity,
  RenderOutcome,
  SourcedValues,
} from './renderer-types.ts';
export { readAgeKey } from './sops/key.ts';
