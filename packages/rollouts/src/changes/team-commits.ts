import { type ClusterView, readInstances } from '@tenantry/apply';
import { groupBy, memoized, sourceOfUnit } from '@tenantry/model';
import type { Snapshot } from '@tenantry/pipeline';
import { type Change, traceChanges } from './trace.ts';
import { ABSENT, versionOf } from './versions.ts';

/** As `traceChanges`, with one more change for each team's repository whose own commits have moved its units. */
export const traceWithTeams = memoized(trace, (tip, known) => [tip, [...known].join()]);

async function trace(tip: Snapshot, known: ReadonlyMap<string, string>, view: ClusterView): Promise<Change[]> {
  const homeOf = (id: string): string => sourceOfUnit(tip.catalog, id, view.records.get(id))?.home ?? '';
  const inSources = [...known.keys()].filter(homeOf);
  if (inSources.length === 0) return traceChanges(tip, known);

  const own = new Set(await notByPlatform(inSources, tip, known, view));
  const rest = new Map([...known].filter(([id]) => !own.has(id)));
  return [
    ...(rest.size > 0 ? await traceChanges(tip, rest) : []),
    ...Array.from(groupBy([...own], homeOf), ([source, ids]) => ({ snapshot: tip, base: undefined, ids, source })),
  ];
}

/**
 * The platform's history is read with the teams' repositories as they are now, so all that differs in it is the
 * platform's doing. What came before the commit that was last synced has been taken in, unless that sync was cut short
 * at its very start; the parent tells of that.
 */
async function notByPlatform(
  ids: readonly string[],
  { catalog, history }: Snapshot,
  known: ReadonlyMap<string, string>,
  view: ClusterView,
): Promise<string[]> {
  const synced = (await readInstances(view.cluster.client)).get(catalog.instance?.name ?? '')?.revision;
  if (!history || synced === undefined) return [];
  const last = synced === catalog.revision ? { catalog } : await history.at(synced).catch(() => undefined);
  const [, parent] = await history.commits(2);
  const before = parent === undefined ? undefined : await history.at(parent);
  return ids.filter(
    (id) =>
      last !== undefined &&
      versionOf(last.catalog.units.get(id)) === versionOf(catalog.units.get(id)) &&
      (!before || versionOf(before.catalog.units.get(id)) !== known.get(id) || known.get(id) === ABSENT),
  );
}
