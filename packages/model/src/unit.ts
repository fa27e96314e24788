import type { AnsibleContent, WatchSpec } from './ansible.ts';
import type { ChartSource } from './chart.ts';
import type { Diagnostic, SourceLocation } from './diagnostic.ts';
import type { JsonObject, ValuePath } from './json.ts';
import type { KubeObject } from './object.ts';

/** What all kinds of unit have. Each kind extends it. */
export interface Unit {
  /** That of its kind. */
  type: string;
  id: string;
  /** Covers what the repository says of the unit: its content, not its file names, lines or comments. */
  digest: string;
  /** For a tenant that has a team: `digest` and the team's rights. They come and go with no change to the tenant. */
  grantDigest?: string;
  source: SourceLocation;
  /** The entry of `overrides` that changes its definition. */
  overriddenAt?: SourceLocation;
  /** Units that must be Ready first. The order that namespaces and CRDs imply is found after rendering. */
  dependsOn: readonly string[];
  suspended: boolean;
  /** Those of its definition. They hold for each of its objects. */
  annotations: Readonly<Record<string, string>>;
  /** Those of all its definitions. */
  labels: Readonly<Record<string, string>>;
  /** The files and labels of its definitions, to find it by. */
  keywords: readonly string[];
  /** For a unit from a team's directory: the tenant, and so the namespace, that it is confined to. */
  team?: string;
  /** A unit with errors is Blocked, and keeps all it has. */
  errors: readonly Diagnostic[];
}

export interface ValueLayer {
  /** `flavor small` or `tenant payments`. */
  name: string;
  values: JsonObject;
  /** Where the key at `path` is written, or else its nearest parent. */
  locate(path: ValuePath): SourceLocation;
  /** Where an override has a part in it: the layers that it is made of, for `explain`. */
  parts?: readonly ValueLayer[];
}

export interface TenantUnit extends Unit {
  type: 'tenant';
  name: string;
  /** The TenantNamespace as written. */
  definition: KubeObject;
  /** The flavor's spec if there is one, then the tenant's. */
  layers: readonly ValueLayer[];
  chart: ChartSource;
}

export interface WatchUnit extends Unit {
  type: 'watch';
  definition?: { spec: WatchSpec; content: AnsibleContent; finalizerContent?: AnsibleContent };
  /** Values that came from the environment. They are kept out of every message. */
  substituted: readonly string[];
}

export const OWN_GROUP = 'tenantry.dev';
export const TENANT_GROUP = 'miscscripts.pnnl.gov';
export const TENANT_TYPE = { apiVersion: `${TENANT_GROUP}/v1beta1`, kind: 'TenantNamespace' } as const;

/** A team has the name of its tenant. */
export function tenantIdOf(name: string): string {
  return `tenant/${name}`;
}

export function adminNamespaceOf(tenant: string): string {
  return `${tenant}-admin`;
}
