import { type ClusterView, hasStatusToShow, observe, refOfEntry, type UnitRecord } from '@tenantry/apply';
import { describeRef, type Explanation, messageOf, tenantIdOf, type UnitCondition } from '@tenantry/model';
import { desiredOf, type DesiredState, resultOfRecord } from '@tenantry/pipeline';
import { ADDONS } from '../addons.ts';
import pLimit from 'p-limit';

const READS_AT_ONCE = 8;

export type ClusterReport = Omit<Explanation, 'revision' | 'dependsOn' | 'diagnostics' | 'layers' | 'values' | 'next'>;

export function unknownClusterReport(id: string, message: string): ClusterReport {
  return { id, state: 'Unknown', message, waitsFor: [], unhealthy: [], drift: [], notes: [] };
}

/** What the cluster says of a unit. It only reads. */
export async function clusterReportOf(
  id: string,
  desiredState: DesiredState,
  view: ClusterView,
): Promise<ClusterReport> {
  const record = view.records.get(id);
  const unit = desiredState.units.get(id)?.unit;
  const suspension = desiredState.suspensionFor(id)?.mark;
  if (!record) return { ...unknownClusterReport(id, NO_RECORD), cluster: { sync: 'new' }, suspension };

  const { state, message, drift = [], run } = resultOfRecord(record, view.suspensions);
  const leaving = record.inventory.filter(({ unwanted }) => unwanted ?? record.removed).map(refOfEntry);
  const isSame = unit ? record.sourceDigest === unit.digest : record.removed;
  return {
    id,
    state,
    message,
    cluster: { sync: isSame ? 'same' : unit ? 'differs' : 'removed', revision: record.revision },
    waitsFor: chainFrom(record, desiredState, view),
    ...(await healthOf(record, view)),
    suspension,
    suspendedInGit: record.outcome.suspendedInGit,
    drift,
    run,
    ...(leaving.length > 0 && { retiring: { objects: leaving, deleteAt: record.removal?.deleteAt } }),
  };
}

const NO_RECORD = 'the cluster has no record of it';

function chainFrom(start: UnitRecord, desiredState: DesiredState, view: ClusterView): UnitCondition[] {
  const chain: UnitCondition[] = [];
  const seen = new Set([start.id]);
  for (let id = awaitedBy(start, desiredState, view); id !== undefined && !seen.has(id);) {
    seen.add(id);
    const record = view.records.get(id);
    const { state, message } = record ? resultOfRecord(record, view.suspensions) : unknownClusterReport(id, NO_RECORD);
    chain.push({ id, state, message });
    id = record && awaitedBy(record, desiredState, view);
  }
  return chain;
}

/** A record names a dependency that is under way, but not one that is Blocked, nor who makes its namespace or kind. */
function awaitedBy(
  { id, outcome, applied, removed }: UnitRecord,
  desiredState: DesiredState,
  view: ClusterView,
): string | undefined {
  if (removed) return undefined;
  const named = outcome.dependency ?? outcome.operators?.[0];
  const resolved = desiredState.units.get(id);
  if (named !== undefined || applied || !resolved || resolved.unit.errors.length > 0) return named;
  const { unit } = resolved;
  const makers = Object.values(desiredOf('', resolved, desiredState).providers);
  return (
    unit.dependsOn.find((other) => view.records.get(other)?.outcome.state !== 'Ready') ??
    [...makers, ...(unit.team ? [tenantIdOf(unit.team)] : [])].find((other) => !view.records.get(other)?.applied)
  );
}

async function healthOf(record: UnitRecord, view: ClusterView): Promise<Pick<ClusterReport, 'unhealthy' | 'notes'>> {
  const entries = record.inventory.filter((entry) => entry.uid && !entry.unwanted && hasStatusToShow(entry, record));
  const notes: string[] = [];
  const found = await pLimit(READS_AT_ONCE).map(record.removed ? [] : entries, async (entry) => {
    try {
      const { health } = (await observe(view.cluster, entry, record, ADDONS)) ?? {};
      if (health ? health.status === 'healthy' : entry.spent && entry.failure === undefined) return [];
      return [{ ...refOfEntry(entry), message: health?.message ?? entry.failure ?? 'it does not exist' }];
    } catch (error) {
      notes.push(`the health of ${describeRef(entry)} is not known: ${messageOf(error)}`);
      return [];
    }
  });
  return { unhealthy: found.flat(), notes: notes.sort() };
}
