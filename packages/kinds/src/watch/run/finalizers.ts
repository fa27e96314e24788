import type { UnitRecord } from '@tenantry/apply';
import { ApiError, type Cluster, isWithin, listWithin } from '@tenantry/kube';
import {
  type Catalog,
  describeRef,
  groupKindOf,
  groupOf,
  type KubeObject,
  redact,
  refOf,
  stringifyJson,
  type WatchUnit,
} from '@tenantry/model';
import { isWatch } from './unit.ts';

const MOST_NAMED = 5;

export type WatchMark = NonNullable<UnitRecord['watch']>;
export type Finalizer = WatchMark['finalizers'][number];

/** An object with a finalizer that no entry answers for. */
export interface Carrier {
  object: KubeObject;
  finalizer: Finalizer;
}

/** What a record must remember of an entry once it has left the repository. */
export function markOf(unit: WatchUnit, revision: string, earlier?: WatchMark): WatchMark | undefined {
  if (!unit.definition) return earlier;
  const { group, version, kind, finalizer, namespaces: watched } = unit.definition.spec;
  const name = finalizer?.name;
  const own = name === undefined ? [] : [{ name, ...(redact(name, unit.substituted) !== name && { hidden: true }) }];
  const apiVersion = group ? `${group}/${version}` : version;
  const former = abandonedBy(unit, earlier).map((abandoned) => ({ ...abandoned, former: true }));
  const before = earlier?.finalizers.length ? earlier.namespaces : [];
  const namespaces = watched && before && [...new Set([...watched, ...before])].sort();
  return { apiVersion, kind, revision, finalizers: [...own, ...former], ...(namespaces && { namespaces }) };
}

/** With no unit, all of them. */
export function abandonedBy(unit: WatchUnit | undefined, mark: WatchMark | undefined): Finalizer[] {
  return mark?.finalizers.filter(({ name }) => name !== unit?.definition?.spec.finalizer?.name) ?? [];
}

export function hiddenFinalizersOf(records: readonly UnitRecord[]): string[] {
  return records.flatMap(({ watch }) => watch?.finalizers ?? []).flatMap(({ name, hidden }) => (hidden ? name : []));
}

/** Those that a watch of the catalog runs the finalizer for are left out: an entry may have been renamed, or split. */
export async function findCarriers(
  { client, discovery }: Cluster,
  catalog: Catalog,
  mark: WatchMark,
  finalizers: readonly Finalizer[],
): Promise<Carrier[]> {
  if (finalizers.length === 0) return [];
  let lookup = (await discovery.current()).lookupAnyVersion(mark);
  // An old list of kinds must not make us overlook an object.
  if (lookup.status !== 'served') lookup = (await discovery.refresh()).lookupAnyVersion(mark);
  if (lookup.status === 'unserved') return [];
  if (lookup.status === 'unknown') throw new ApiError(503, '', `the API ${mark.apiVersion} does not answer`);

  const specs = [...catalog.units.values()]
    .flatMap((unit) => (isWatch(unit) && unit.definition?.spec) || [])
    .filter(({ group, kind }) => group === groupOf(mark.apiVersion) && kind === mark.kind);
  const objects = await listWithin(client, lookup.resource, mark.namespaces, { metadataOnly: true });
  return objects.flatMap((object) => {
    const answered = specs
      .filter(({ namespaces }) => isWithin(namespaces, object.metadata))
      .map((spec) => spec.finalizer?.name);
    const finalizer = finalizers.find(
      ({ name }) => object.metadata.finalizers?.includes(name) && !answered.includes(name),
    );
    return finalizer ? { object, finalizer } : [];
  });
}

export function describeFinalizer({ name, hidden }: Finalizer): string {
  return hidden ? 'a finalizer named by the environment' : `the finalizer ${name}`;
}

/** `Website a/b and Website a/c carry the finalizer x` */
export function describeCarriers([first, ...rest]: readonly [Carrier, ...Carrier[]]): string {
  const names = [first, ...rest].slice(0, MOST_NAMED).map(({ object }) => describeRef(refOf(object)));
  const more = rest.length >= MOST_NAMED ? ` and ${rest.length + 1 - MOST_NAMED} more` : '';
  const what = rest.every(({ finalizer }) => finalizer === first.finalizer)
    ? describeFinalizer(first.finalizer)
    : 'former finalizers of this watch';
  return `${names.join(', ')}${more} still ${rest.length > 0 ? 'carry' : 'carries'} ${what}`;
}

/** Undefined when there are none. */
export function explainCarriers([first, ...rest]: readonly Carrier[]): string | undefined {
  if (!first) return undefined;
  const wayOut = `give up the clean-up${rest.length > 0 ? ', for each object as' : ''} with: ${removalCommand(first)}`;
  return `${describeCarriers([first, ...rest])}, which nothing runs now, so deleting will hang; revert the commit to have it run, or ${wayOut}`;
}

function removalCommand({ object, finalizer }: Carrier): string {
  const { namespace, name, finalizers = [] } = object.metadata;
  const target = `${groupKindOf(object).toLowerCase()} ${quoted(name)}${namespace ? ` -n ${namespace}` : ''}`;
  if (finalizer.hidden) return `kubectl edit ${target}`;
  const path = `/metadata/finalizers/${finalizers.indexOf(finalizer.name)}`;
  const patch = [
    { op: 'test', path, value: finalizer.name },
    { op: 'remove', path },
  ];
  return `kubectl patch ${target} --type=json -p ${quoted(stringifyJson(patch))}`;
}

/** Some kinds allow nearly any name, and someone will paste this into a shell. */
function quoted(word: string): string {
  return /^\w[\w.:-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
