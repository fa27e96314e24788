import { type DesiredUnit, kindNeed, namespaceNeed } from '@tenantry/apply';
import {
  isCrd,
  isNamespace,
  isSecret,
  keyOfObject,
  type KubeObject,
  objectKey,
  type ObjectRef,
  restartSourcesOf,
  textAt,
  typesServedBy,
} from '@tenantry/model';
import type { Claims } from '../resolved/claims.ts';
import { traitsOf } from '../resolved/kind.ts';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';
import type { Snapshot } from '../source/snapshot.ts';
import { namespacesToCreate } from './namespaces.ts';

/** The unit that makes each namespace and kind. */
export type Providers = ReadonlyMap<string, string>;

function namespacesMadeBy({ kind, unit }: ResolvedUnit): readonly string[] {
  return kind.namespacesOf?.(unit).made ?? [];
}

export function providersAmong(units: Iterable<ResolvedUnit>): Providers {
  const providers = new Map<string, string>();
  for (const resolved of units) {
    const { unit, manifests = [] } = resolved;
    if (unit.team) continue;
    const made = manifests.flatMap(({ object }) => {
      if (isNamespace(object)) return namespaceNeed(object.metadata.name);
      return isCrd(object) ? typesServedBy(object).map(kindNeed) : [];
    });
    for (const need of [...made, ...namespacesMadeBy(resolved).map(namespaceNeed)]) providers.set(need, unit.id);
  }
  return providers;
}

export function desiredOf(
  instance: string,
  { unit, kind, record, digest, helm, hooks, subscriptions, autoscaled, upcomingRules, manifests = [] }: ResolvedUnit,
  { snapshot, providers, claims }: { snapshot: Snapshot; providers: Providers; claims: Claims },
): DesiredUnit {
  const needs = new Set(
    [...manifests, ...(hooks ?? []), ...(helm?.hooks ?? [])].flatMap(({ object }) => [
      kindNeed(object),
      namespaceNeed(object.metadata.namespace ?? ''),
    ]),
  );
  const namespaces = kind.namespacesOf?.(unit);
  if (namespaces && !namespaces.made.includes(namespaces.default)) needs.add(namespaceNeed(namespaces.default));
  const crds = manifests.filter(({ object }) => isCrd(object)).map(({ object }) => object);
  // Of the units that share a CRD, one goes first and creates it.
  for (const type of crds.flatMap(typesServedBy)) needs.add(kindNeed(type));
  const sharedCrds = crds.flatMap((crd) => {
    const key = keyOfObject(crd);
    const others = (claims.get(key) ?? []).map(({ by }) => by.unit.id).filter((id) => id !== unit.id);
    return others.length > 0 ? [[key, others] as const] : [];
  });
  const named = manifests.flatMap(({ object }) => objectsNeededBy(object).map(objectKey));
  const fromOthers = [
    ...Array.from(needs, (need) => [need, providers.get(need) ?? unit.id] as const),
    ...named.map((key) => [key, claims.get(key)?.[0]?.by.unit.id ?? unit.id] as const),
  ].filter(([, id]) => id !== unit.id);
  // Whichever unit comes first creates it, so a release can depend on one that has objects in its namespace.
  const createsNamespaces = [...(unit.team ? [] : namespacesToCreate(snapshot.catalog))].filter(
    (name) => needs.has(namespaceNeed(name)) && !providers.has(namespaceNeed(name)),
  );
  return {
    instance,
    unit: unit.id,
    traits: traitsOf(snapshot.catalog, unit.id),
    team: unit.team,
    leavesTeam: unit.team === undefined && record?.team !== undefined,
    upcomingRules,
    digest,
    helm,
    manifests,
    hooks,
    annotations: unit.annotations,
    dropsUnknownFields: kind.dropsUnknownFields?.(unit),
    sharedCrds: Object.fromEntries(sharedCrds),
    providers: Object.fromEntries(fromOthers),
    createsNamespaces,
    subscriptions,
    autoscaled,
  };
}

/** What must be written before it, whichever unit has that. A token or a bare Pod does not wait for its account, and a workload should roll only once. */
function objectsNeededBy(object: KubeObject): ObjectRef[] {
  const { namespace, annotations } = object.metadata;
  const ofPod = object.kind === 'Pod' ? textAt(object, 'spec', 'serviceAccountName') : undefined;
  const name = isSecret(object) ? annotations?.['kubernetes.io/service-account.name'] : ofPod;
  return name ? [{ apiVersion: 'v1', kind: 'ServiceAccount', namespace, name }] : restartSourcesOf(object);
}
