import { kindNeed, type UnitRecord } from '@tenantry/apply';
import type { ApiIndex } from '@tenantry/kube';
import {
  type Catalog,
  digestOf,
  groupKindOf,
  isBuiltinClusterScoped,
  isCrd,
  kindDefinedBy,
  kindOf,
  type KubeObject,
  type Manifest,
  textAt,
  typesServedBy,
} from '@tenantry/model';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';

/** Knows which kinds live in a namespace, from the commit's own CRDs and from the cluster if there is one. */
export class Scopes {
  private constructor(
    readonly kinds: Catalog['kinds'],
    private readonly apis: ApiIndex | undefined,
    private readonly namespaced: ReadonlyMap<string, boolean>,
    /** The digest of the unit whose CRD serves each type. */
    private readonly definers: ReadonlyMap<string, string>,
  ) {}

  /** Without a cluster, `installed` stands for what it holds. */
  static of(catalog: Catalog, apis: ApiIndex | undefined, installed: readonly Manifest[] = []): Scopes {
    const units = [...catalog.units.values()].flatMap((unit) => {
      const manifests = unit.team ? undefined : kindOf(catalog, unit).objectsOf?.(unit);
      return manifests ? { manifests, digest: unit.digest } : [];
    });
    const definers = units.flatMap(({ manifests, digest }) =>
      manifests
        .flatMap(({ object }) => (isCrd(object) ? typesServedBy(object) : []))
        .map((type) => [kindNeed(type), digest] as const),
    );
    return new Scopes(
      catalog.kinds,
      apis,
      new Map([installed, ...units.map(({ manifests }) => manifests)].flatMap(scopesDefinedBy)),
      new Map(definers),
    );
  }

  /** Adds the CRDs that the platform's units have rendered. */
  withCrdsOf(units: readonly ResolvedUnit[]): Scopes {
    const rendered = units.flatMap(({ unit, kind, manifests }) =>
      manifests && !kind.objectsOf?.(unit) && !unit.team ? scopesDefinedBy(manifests) : [],
    );
    return new Scopes(this.kinds, this.apis, new Map([...this.namespaced, ...rendered]), this.definers);
  }

  /** Covers how the unit's kinds are defined and served, so that a change to either gives it a new try. */
  digestOf(digest: string, manifests: readonly Manifest[]): string {
    const types = new Map(manifests.map(({ object }) => [kindNeed(object), object]));
    const served = Array.from(
      types,
      ([need, type]) => [need, this.definers.get(need) ?? this.apis?.lookup(type).status] as const,
    );
    return digestOf([digest, Object.fromEntries(served)]);
  }

  /** Gives a namespaced object its namespace, and takes a cluster-scoped one's away, as kubectl does. */
  settle(manifest: Manifest, defaultNamespace: string, record: UnitRecord | undefined): Manifest {
    const { object } = manifest;
    const namespaced = this.#isNamespaced(object, record);
    const { namespace, ...metadata } = object.metadata;
    if (namespaced === undefined || namespaced === Boolean(namespace)) return manifest;
    return {
      ...manifest,
      object: { ...object, metadata: namespaced ? { ...metadata, namespace: defaultNamespace } : metadata },
    };
  }

  isClusterScoped(object: KubeObject): boolean {
    return this.#isNamespaced(object, undefined) === false;
  }

  #isNamespaced(object: KubeObject, record: UnitRecord | undefined): boolean | undefined {
    const lookup = this.apis?.lookupAnyVersion(object);
    if (lookup?.status === 'served') return lookup.resource.namespaced;
    const kind = groupKindOf(object);
    const clusterScoped = isBuiltinClusterScoped(object);
    const known = this.namespaced.get(kind) ?? (clusterScoped === undefined ? undefined : !clusterScoped);
    if (known !== undefined) return known;
    // While an API does not answer, its objects must keep the identities that they were recorded under.
    const recorded = record?.inventory.find((entry) => groupKindOf(entry) === kind);
    return recorded && recorded.namespace !== undefined;
  }
}

/** For each CRD, its kind and whether that is namespaced. */
function scopesDefinedBy(manifests: readonly Manifest[]): [string, boolean][] {
  return manifests
    .filter(({ object }) => isCrd(object))
    .map(({ object }) => [kindDefinedBy(object), textAt(object, 'spec', 'scope') === 'Namespaced']);
}
