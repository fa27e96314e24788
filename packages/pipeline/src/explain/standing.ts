import { type ClusterView, hasStatusToShow, observe, refOfEntry, type UnitRecord } from '@tenantry/kube';
import { describeRef, type Explanation, messageOf, type UnitStanding } from '@tenantry/model';
import pLimit from 'p-limit';
import { resultOfRecord } from '../results.ts';
import { desiredOf } from '../survey/needs.ts';
import type { Survey } from '../survey/survey.ts';

const READS_AT_ONCE = 8;

export type Standing = Omit<Explanation, 'revision' | 'dependsOn' | 'diagnostics' | 'layers' | 'values' | 'next'>;

export function unknownStanding(id: string, message: string): Standing {
  return { id, state: 'Unknown', message, waitsFor: [], unhealthy: [], drift: [], notes: [] };
}

/** What the cluster says of a unit. It only reads. */
export async function standingOf(id: string, survey: Survey, view: ClusterView): Promise<Standing> {
  const record = view.records.get(id);
  const unit = survey.units.get(id)?.unit;
  const suspension = survey.standstillOf(id)?.mark;
  if (!record) return { ...unknownStanding(id, NO_RECORD), cluster: { sync: 'new' }, suspension };

  const { state, message, drift = [], run } = resultOfRecord(record, view.suspensions);
  const leaving = record.inventory.filter(({ unwanted }) => unwanted ?? record.removed).map(refOfEntry);
  const isSame = unit ? record.sourceDigest === unit.digest : record.removed;
  return {
    id,
    state,
    message,
    cluster: { sync: isSame ? 'same' : unit ? 'differs' : 'removed', revision: record.revision },
    waitsFor: chainFrom(record, survey, view),
    ...(await healthOf(record, view)),
    suspension,
    suspendedInGit: record.outcome.suspendedInGit,
    drift,
    run,
    ...(leaving.length > 0 && { retiring: { objects: leaving, deleteAt: record.removal?.deleteAt } }),
  };
}

const NO_RECORD = 'the cluster has no record of it';

function chainFrom(start: UnitRecord, survey: Survey, view: ClusterView): UnitStanding[] {
  const chain: UnitStanding[] = [];
  const seen = new Set([start.id]);
  for (let id = awaitedBy(start, survey, view); id !== undefined && !seen.has(id);) {
    seen.add(id);
    const record = view.records.get(id);
    const { state, message } = record ? resultOfRecord(record, view.suspensions) : unknownStanding(id, NO_RECORD);
    chain.push({ id, state, message });
    id = record && awaitedBy(record, survey, view);
  }
  return chain;
}

/** A record names a dependency that is under way, but not one that is Blocked, nor who makes its namespace or kind. */
function awaitedBy(
  { id, outcome, applied, removed }: UnitRecord,
  survey: Survey,
  view: ClusterView,
): string | undefined {
  if (removed) return undefined;
  const named = outcome.dependency ?? outcome.operators?.[0];
  const surveyed = survey.units.get(id);
  if (named !== undefined || applied || !surveyed || surveyed.unit.errors.length > 0) return named;
  const { unit } = surveyed;
  const makers = Object.values(desiredOf('', surveyed, survey.providers).providers);
  return (
    unit.dependsOn.find((other) => view.records.get(other)?.outcome.state !== 'Ready') ??
    [...makers, ...(unit.team ? [`tenant/${unit.team}`] : [])].find((other) => !view.records.get(other)?.applied)
  );
}

async function healthOf(record: UnitRecord, view: ClusterView): Promise<Pick<Standing, 'unhealthy' | 'notes'>> {
  const entries = record.inventory.filter((entry) => entry.uid && !entry.unwanted && hasStatusToShow(entry));
  const notes: string[] = [];
  const found = await pLimit(READS_AT_ONCE).map(record.removed ? [] : entries, async (entry) => {
    try {
      const { health } = (await observe(view.cluster, entry)) ?? {};
      if (health ? health.status === 'healthy' : entry.spent) return [];
      return [{ ...refOfEntry(entry), message: health?.message ?? 'it does not exist' }];
    } catch (error) {
      notes.push(`the health of ${describeRef(entry)} is not known: ${messageOf(error)}`);
      return [];
    }
  });
  return { unhealthy: found.flat(), notes: notes.sort() };
}
