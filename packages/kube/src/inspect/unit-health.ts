import { describeRef, isCrd, type KubeObject, refOf } from '@tenantry/model';
import pLimit from 'p-limit';
import type { Cluster } from '../cluster.ts';
import { hasHealth, healthOf } from '../health/health.ts';
import { REQUESTS_PER_UNIT } from '../plan/plan-unit.ts';
import { isSpent } from '../plan/run-once.ts';
import type { UnitRecord, Verdict } from '../records/record.ts';
import { targetOf } from '../resources.ts';

/** CRDs are left out, because applying awaits them. */
function counts(type: { apiVersion: string; kind: string }): boolean {
  return hasHealth(type) && !isCrd(type);
}

export function verdictOnHealth(objects: readonly KubeObject[]): Verdict {
  const unwell = objects
    .filter(counts)
    .map((object) => ({ name: describeRef(refOf(object)), ...healthOf(object) }))
    .filter(({ status }) => status !== 'healthy')
    .sort((left, right) => (left.name < right.name ? -1 : 1));
  const worst = unwell.find(({ status }) => status === 'failed') ?? unwell[0];
  if (!worst) return { state: 'Ready', message: '' };
  const more = unwell.length > 1 ? ` (and ${unwell.length - 1} more)` : '';
  return {
    state: worst.status === 'failed' ? 'Failed' : 'Progressing',
    message: `${worst.name}: ${worst.message}${more}`,
  };
}

/** Looks once; it never waits. `missing` when an object has gone, so that the unit must be applied again. */
export async function checkHealth(
  { client, discovery }: Cluster,
  record: UnitRecord,
): Promise<Pick<UnitRecord, 'outcome' | 'inventory'> | 'missing'> {
  const apis = await discovery.current();
  const watched = record.inventory
    .filter((entry) => counts(entry) && !entry.unwanted)
    .flatMap((entry) => {
      const lookup = apis.lookupAnyVersion(entry);
      return lookup.status === 'served' ? { entry, target: targetOf(lookup.resource, entry) } : [];
    });
  const seen = await pLimit(REQUESTS_PER_UNIT).map(watched, async ({ entry, target }) => ({
    entry,
    live: await client.get(target),
  }));
  if (seen.some(({ entry, live }) => !live && !entry.spent)) return 'missing';

  const spent = new Set(seen.filter(({ live }) => live && isSpent(live)).map(({ entry }) => entry));
  return {
    outcome: verdictOnHealth(seen.flatMap(({ live }) => live ?? [])),
    inventory: record.inventory.map((entry) => (spent.has(entry) ? { ...entry, spent: true } : entry)),
  };
}
