import type { AnsibleContent, PlaySpec, WatchSpec } from './ansible.ts';
import type { ChartSource } from './chart.ts';
import type { Diagnostic, SourceLocation } from './diagnostic.ts';
import type { JsonObject, ValuePath } from './json.ts';
import type { KubeObject, Manifest } from './object.ts';
import type { ReleaseUnit } from './release.ts';

export interface UnitBase {
  id: string;
  /** Covers what the repository says of the unit: its content, not its file names, lines or comments. */
  digest: string;
  source: SourceLocation;
  /** Units that must be Ready first. The order that namespaces and CRDs imply is found after rendering. */
  dependsOn: readonly string[];
  suspended: boolean;
  /** For a unit from a team's directory: the tenant, and so the namespace, that it is confined to. */
  team?: string;
  /** A unit with errors is Blocked, and keeps all it has. */
  errors: readonly Diagnostic[];
}

export interface ManifestsUnit extends UnitBase {
  type: 'manifests';
  /** With errors, this still holds every object that could be read. */
  manifests: readonly Manifest[];
}

export interface ValueLayer {
  /** `flavor small` or `tenant payments`. */
  name: string;
  values: JsonObject;
  /** Where the key at `path` is written, or else its nearest parent. */
  locate(path: ValuePath): SourceLocation;
}

export interface TenantUnit extends UnitBase {
  type: 'tenant';
  name: string;
  /** The TenantNamespace as written. */
  definition: KubeObject;
  /** The flavor's spec if there is one, then the tenant's. */
  layers: readonly ValueLayer[];
  chart: ChartSource;
}

/** With errors, a play or watch may have no `definition`. */
export interface PlayUnit extends UnitBase {
  type: 'play';
  /** Where a field of the Play is written. */
  locate: ValueLayer['locate'];
  definition?: { spec: PlaySpec; content: AnsibleContent };
}

export interface WatchUnit extends UnitBase {
  type: 'watch';
  definition?: { spec: WatchSpec; content: AnsibleContent; finalizerContent?: AnsibleContent };
  /** Values that came from the environment. They are kept out of every message. */
  substituted: readonly string[];
}

export type Unit = ManifestsUnit | TenantUnit | ReleaseUnit | PlayUnit | WatchUnit;

export const OWN_GROUP = 'tenantry.dev';
export const TENANT_GROUP = 'miscscripts.pnnl.gov';
export const TENANT_TYPE = { apiVersion: `${TENANT_GROUP}/v1beta1`, kind: 'TenantNamespace' } as const;

/** The tenant's name, if this is the id of a tenant. */
export function tenantNameOf(unitId: string): string | undefined {
  return unitId.startsWith('tenant/') ? unitId.slice('tenant/'.length) : undefined;
}

export function adminNamespaceOf(tenant: string): string {
  return `${tenant}-admin`;
}
