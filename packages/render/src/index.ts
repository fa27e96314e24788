export { createRenderer } from './renderer.ts';
export type {
  FinishedRender,
  RenderBatch,
  RenderContext,
  Renderer,
  RendererOptions,
  RenderIdentity,
  RenderOutcome,
  TenantAddress,
} from './renderer-types.ts';
