import type { UnitRecord } from '@tenantry/apply';
import { type Catalog, isLeftUnread, sourceOfUnit } from '@tenantry/model';

/** The `Source`s that are still being fetched, and their units. A pass leaves them as they are. */
export function unreadIn(catalog: Catalog, records: readonly UnitRecord[]): Set<string> {
  const unread = [...catalog.sources.values()].filter((source) => isLeftUnread(catalog, source));
  if (unread.length === 0) return new Set();
  const theirs = records.filter((record) => isLeftUnread(catalog, sourceOfUnit(catalog, record.id, record)));
  return new Set([...unread, ...theirs].map(({ id }) => id));
}

/**
 * The commit to record for each `Source` and each unit of one. No history is searched for them: the platform's does not
 * tell, and a pass must not wait for a team's host.
 */
export function revisionsInSources(catalog: Catalog, records: readonly UnitRecord[]): Map<string, string> {
  const revisions = new Map(Array.from(catalog.sources.values(), ({ id }) => [id, catalog.revision]));
  if (revisions.size === 0) return revisions;
  for (const each of [...catalog.units.values(), ...records]) {
    const record = 'teamDirectory' in each ? each : undefined;
    const source = sourceOfUnit(catalog, each.id, record);
    if (source) revisions.set(each.id, source.tree?.revision ?? record?.revision ?? '');
  }
  return revisions;
}
