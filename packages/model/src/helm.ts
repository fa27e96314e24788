import type { JsonObject } from './json.ts';
import type { KubeObject, Manifest } from './object.ts';

/** Helm's limit. */
export const LONGEST_RELEASE_NAME = 53;

/** What a rendered chart has beside its objects, for running its hooks and for Helm's own record of it. */
export interface HelmRelease {
  name: string;
  namespace: string;
  /** The content of `Chart.yaml`. */
  metadata: JsonObject;
  /** The chart's `values.yaml`. */
  defaults: JsonObject;
  /** What was handed to Helm. It can hold secrets. */
  values: JsonObject;
  /** With their `helm.sh/hook` annotations. Test hooks are left out. */
  hooks: Manifest[];
  /** The `objectKey` of each of the unit's objects that Helm would not count as the release's, such as `crds/`. */
  outside: string[];
  /** A tenant's namespaces as its chart renders them, without what Tenantry adds. */
  namespaces?: KubeObject[];
  hookTimeoutMs: number;
  /** Set for a chart that calls `lookup`, or reads which revision it is. `chart` is the digest of its files. */
  renderedAs?: { revision: number; isUpgrade: boolean; lookup: boolean; chart: string };
}

export const DEFAULT_HOOK_TIMEOUT_MS = 5 * 60_000;
