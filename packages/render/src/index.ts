export type { BuildJob, BuildResult, Built, SendBuild } from './build/job.ts';
export { builtinValues, builtinValuesSchema } from './chart/builtin.ts';
export type { SourcedValues } from './chart/types.ts';
export { Helm } from './helm/helm.ts';
export { merge, mergeLayers } from './layers.ts';
export { documentsOfPatch, type SourcedPatch } from './build/patch.ts';
export { Programs } from './programs.ts';
export { withChange } from './random/parts.ts';
export { isChartUnavailable } from './remote/fault.ts';
export type {
  ChangedField,
  ChartInstall,
  LookupAnswer,
  ReleaseState,
  RenderBatch,
  RenderContext,
  Renderer,
  RenderIdentity,
  RenderJob,
  RenderOutcome,
  RenderReply,
} from './renderer-types.ts';
export { createRenderer } from './renderer.ts';
export { encryptedFileOf } from './sops/formats.ts';
export { readAgeKey } from './sops/key.ts';
export { tenantInstall } from './tenant/install.ts';
