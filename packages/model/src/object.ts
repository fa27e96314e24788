import type { SourceLocation } from './diagnostic.ts';
import type { JsonObject } from './json.ts';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

export interface ObjectMeta extends JsonObject {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  deletionTimestamp?: string;
  finalizers?: string[];
}

export interface KubeObject extends JsonObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

/** An object that the repository wants, and the place that asks for it. */
export interface Manifest {
  object: KubeObject;
  source: SourceLocation;
  /** For a Route that names no port: the Service that it takes one from. */
  portFrom?: string;
  /** For a tenant's object: the settings in it that nobody wrote. */
  defaults?: readonly TenantDefault[];
  /** It was made with no cluster, and so may hold placeholders for generated or secret values. */
  hasPlaceholders?: boolean;
}

export type TenantDefault = 'podSecurity' | 'ingress' | 'egress' | 'storage';

export interface TypeRef {
  apiVersion: string;
  kind: string;
}

export interface ObjectRef extends TypeRef {
  namespace?: string;
  name: string;
}

export function refOf({ apiVersion, kind, metadata: { namespace, name } }: KubeObject): ObjectRef {
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** `Deployment.apps`, or `Secret` in the core group. */
export function groupKindOf({ apiVersion, kind }: TypeRef): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

/** An object's identity. It leaves the version out, so a move between versions is an update. */
export function objectKey(ref: ObjectRef): string {
  return `${groupKindOf(ref)}/${ref.namespace ?? ''}/${ref.name}`;
}

export function keyOfObject(object: KubeObject): string {
  return objectKey(refOf(object));
}

export function manifestKey({ object }: Manifest): string {
  return keyOfObject(object);
}

export function describeRef({ kind, namespace, name }: ObjectRef): string {
  return namespace ? `${kind} ${namespace}/${name}` : `${kind} ${name}`;
}

export function isNamespace(type: TypeRef): boolean {
  return groupKindOf(type) === 'Namespace';
}

export function isSecret(type: TypeRef): boolean {
  return groupKindOf(type) === 'Secret';
}

export function isCrd(type: TypeRef): boolean {
  return groupKindOf(type) === 'CustomResourceDefinition.apiextensions.k8s.io';
}
