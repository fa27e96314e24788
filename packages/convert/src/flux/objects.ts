import { groupOf, type Json, type KubeObject, textAt, valueAt } from '@tenantry/model';
import type { Origin } from '../findings.ts';
import type { BuiltObject } from '../kustomize.ts';

export const FLUX_NAMESPACE = 'flux-system';

const FLUX_GROUP = /\.fluxcd\.io$|^fluxcd\.controlplane\.io$/;
/** Those that a patch can name without their group and mean nothing else. */
const FLUX_KINDS = ['Kustomization', 'HelmRelease', 'HelmRepository', 'GitRepository', 'OCIRepository'];

const INSTALLED_KINDS =
  /^(?:Namespace|CustomResourceDefinition|ClusterRole(?:Binding)?|Deployment|Service(?:Account)?|NetworkPolicy|ResourceQuota)$/;

/** An object as Flux applies it. */
export interface Applied extends BuiltObject {
  /** Before vars were put in. */
  written: KubeObject;
  /** The vars that it refers to, each with the value that it had. */
  vars: ReadonlyMap<string, Var | undefined>;
  /** Why Flux would fail to put them in. */
  fault?: string;
}

export interface Var {
  value: string;
  /** It is from a ConfigMap, and not from the Kustomization itself. */
  isShared: boolean;
}

/** One of Flux's own objects. */
export interface Definition extends Applied {
  origin: Origin;
  /** The Kustomization that applies it. */
  parent: Sync | undefined;
}

/** A Kustomization, and what it applies. */
export interface Sync {
  definition: Definition;
  directory: string;
  /** Where the directory has no kustomization: the paths that Flux lists in the one that it makes. */
  scanned: readonly string[] | undefined;
  /** Those of its `components` that exist, from the repository's root. */
  components: readonly string[];
  /** The kustomizations, resources and patches that it reads. */
  files: readonly string[];
  /** Less Flux's own. */
  objects: Applied[];
  /** It has remote resources, so `objects` lacks some. */
  isPartial: boolean;
}

export function isDefinition(object: Json): boolean {
  const apiVersion = textAt(object, 'apiVersion');
  if (apiVersion === undefined) return FLUX_KINDS.includes(textAt(object, 'kind') ?? '');
  return FLUX_GROUP.test(groupOf(apiVersion));
}

/** A source of the manifests that install Flux. */
export function holdsInstallation(source: Definition | undefined): boolean {
  return source !== undefined && /\/fluxcd\/flux-manifests\/?$/.test(textAt(specAt(source, 'url')) ?? '');
}

/** Flux's controllers, their CRDs and their rights. */
export function isInstallation(object: Json): boolean {
  const label = (name: string): string | undefined => textAt(object, 'metadata', 'labels', `app.kubernetes.io/${name}`);
  return (
    label('part-of') === 'flux' && label('instance') !== undefined && INSTALLED_KINDS.test(textAt(object, 'kind') ?? '')
  );
}

export function namespaceOf({ object }: Pick<Applied, 'object'>): string {
  return object.metadata.namespace ?? FLUX_NAMESPACE;
}

export function keyOf(applied: Pick<Applied, 'object'>): string {
  return `${applied.object.kind}/${namespaceOf(applied)}/${applied.object.metadata.name}`;
}

/** The key of what a `sourceRef`, `chartRef` or the like names. */
export function keyAt(from: Definition, reference: Json | undefined, kind = textAt(reference, 'kind')): string {
  return `${kind ?? ''}/${textAt(reference, 'namespace') ?? namespaceOf(from)}/${textAt(reference, 'name') ?? ''}`;
}

export function specAt({ object }: Pick<Applied, 'object'>, ...path: (string | number)[]): Json | undefined {
  return valueAt(object, 'spec', ...path) ?? undefined;
}

/** Itself, and then the Kustomizations that lead to it. */
export function lineageOf(definition: Definition): Definition[] {
  return [definition, ...(definition.parent ? lineageOf(definition.parent.definition) : [])];
}
