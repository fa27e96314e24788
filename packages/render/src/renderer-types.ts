import type { Capabilities, Diagnostic, JsonObject, KubeObject, Manifest, TenantUnit, Tree } from '@tenantry/model';

export interface RendererOptions {
  /** The program to run; `helm` by default. */
  helm?: string;
  /** Gives `PATH`, `INGRESS_CLUSTERROLE` and `GATEWAY_CLASS_NAME`. Helm sees only `PATH`. */
  env: Readonly<Record<string, string | undefined>>;
  /** How many Helm processes may run at once; one per core by default. */
  concurrency?: number;
  /** For one Helm process; a minute by default. */
  timeoutMs?: number;
}

export interface TenantAddress {
  /** `status.loadBalancerIP` of the tenant's mirror. */
  saved?: string;
  /** The address of its ingress controller's Service. */
  observed?: string;
}

export interface RenderContext {
  tree: Tree;
  /** Absent offline. */
  capabilities?: Capabilities;
  addressOf(tenant: string): TenantAddress;
}

export interface RenderIdentity {
  /** Covers every input of the render. */
  digest: string;
  usesCapabilities: boolean;
  /** The Service's address is in use, and belongs in the mirror's status from now on. */
  addressToSave?: string;
}

export interface RenderItem {
  unit: string;
  digest: string;
  name: string;
  values: JsonObject;
  /** Found before Helm is asked. The item is refused with them. */
  problems?: RenderProblem[];
}

export interface PackedChart {
  builtin: boolean;
  digest: string;
  /** Base64, by path within the chart. */
  files: Record<string, string>;
}

/** All that a process with no git and no cluster needs. Values can hold bigints: use `stringifyJson`. */
export interface RenderBatch {
  chart: PackedChart;
  capabilities?: Capabilities;
  items: RenderItem[];
}

/** A finding that does not know the repository's layout yet, so it can be cached by digest. */
export interface RenderProblem {
  code: string;
  message: string;
  /** The value at fault. */
  valuePath?: string[];
  /** The file at fault, by its path within the chart. */
  chartFile?: { path: string; line: number; column: number };
}

export type RenderResult =
  /** `objects` are the chart's own; `finish` adds the namespaces. */
  | { status: 'rendered'; objects: KubeObject[]; warnings: RenderProblem[] }
  /** Bad input. */
  | { status: 'refused'; problems: RenderProblem[] }
  /** Helm crashed or timed out: worth a retry. */
  | { status: 'failed'; message: string };

/** Objects can hold bigints: use `stringifyJson`. */
export type RenderOutcome = { unit: string; digest: string } & RenderResult;

export interface FinishedRender {
  /** Empty when a diagnostic is an error. */
  manifests: Manifest[];
  diagnostics: Diagnostic[];
  /** The chart rendered, and itself gave no object. */
  empty: boolean;
}

/** `identify`, `batch` and `run` throw an UnreachableError when Helm is missing or unsupported. */
export interface Renderer {
  /** Cheap enough to call for every unit on every pass. */
  identify(unit: TenantUnit, context: RenderContext): Promise<RenderIdentity>;
  /** Units that share a chart share a batch, up to a modest size. */
  batch(units: readonly TenantUnit[], context: RenderContext): Promise<RenderBatch[]>;
  /** One outcome per item, in their order. One tenant's failure never reaches another. */
  run(batch: RenderBatch): Promise<RenderOutcome[]>;
  /** Gives the tenant's manifests, or diagnostics that point at the user's lines. */
  finish(unit: TenantUnit, outcome: RenderOutcome): FinishedRender;
  close(): Promise<void>;
}
