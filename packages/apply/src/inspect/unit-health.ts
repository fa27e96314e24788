import { type Cluster, targetOf } from '@tenantry/kube';
import {
  compareText,
  describeRef,
  type HealthCheck,
  isCrd,
  isUnresolved,
  type KubeObject,
  type ObjectRef,
  refOf,
  type TypeRef,
} from '@tenantry/model';
import type { Addons } from '../contract/addons.ts';
import { healthCheckFor } from '../health/expressions.ts';
import { hasHealth } from '../health/health.ts';
import { type Health, STATE_OF_HEALTH } from '../health/rule.ts';
import { endingOf } from '../objects/run-once.ts';
import { REQUESTS_PER_UNIT } from '../plan/plan-unit.ts';
import { hasPods } from '../pods/workload-pods.ts';
import type { InventoryEntry, Status, UnitRecord } from '../records/record.ts';
import { confine } from '../team/confine.ts';
import { stageOf } from '../unit/stages.ts';
import pLimit from 'p-limit';
import { type HealthContext, HealthReader } from './health-reader.ts';

const WORST_FIRST = ['blocked', 'failed', 'progressing'];

/** CRDs are left out, because applying awaits them. */
function counts(type: TypeRef, checks: readonly HealthCheck[] | undefined): boolean {
  return (hasHealth(type) && !isCrd(type)) || healthCheckFor(checks, type) !== undefined;
}

/** `gone` are the entries of objects that no longer exist. */
export async function statusOfHealth(
  reader: HealthReader,
  objects: readonly KubeObject[],
  gone: readonly InventoryEntry[],
  context: HealthContext,
): Promise<Status> {
  const reports = gone.flatMap(({ failure, ...entry }): Health[] =>
    failure === undefined
      ? []
      : [{ status: 'failed', message: `${describeRef(entry)}: ${failure}; it has gone, and runs again if it changes` }],
  );
  // A custom resource that is being worked on, such as a Certificate, may yet bring what a pod beside it lacks.
  const busy = new Set<string | undefined>();
  const isComing = (ref: ObjectRef): boolean => busy.has(ref.namespace) || context.isComing?.(ref) === true;
  const judged = objects.filter((each) => counts(each, reader.checks));
  for (const object of [...judged.filter((each) => !hasPods(each)), ...judged.filter(hasPods)]) {
    const { status, message } = await reader.of(object, { ...context, isComing, isApplied: true });
    if (status === 'progressing' && stageOf(object) === 'custom' && !hasPods(object))
      busy.add(object.metadata.namespace);
    const isOperator = reader.addons.operators.isSubscription(object);
    // Of what is healthy, only an operator has news, such as an upgrade that is held back.
    if (status !== 'healthy' || (isOperator && message))
      reports.push({ status, message: `${describeRef(refOf(object))}: ${message}` });
  }
  reports.sort((left, right) => compareText(left.message, right.message));

  const unwell = WORST_FIRST.flatMap((status) => reports.filter((report) => report.status === status));
  const [first, ...others] = unwell.length > 0 ? unwell : reports;
  if (!first) return { state: 'Ready', message: '' };
  const more = others.length > 0 ? ` (and ${others.length} more)` : '';
  return { state: STATE_OF_HEALTH[first.status], message: `${first.message}${more}` };
}

/** Looks once; it never waits. `missing` when an object has gone, so that the unit must be applied again. */
export async function checkHealth(
  whole: Cluster,
  record: UnitRecord,
  context: HealthContext,
  addons: Addons,
): Promise<Pick<UnitRecord, 'outcome' | 'inventory'> | 'missing'> {
  const cluster = confine(whole, record.team);
  const apis = await cluster.discovery.current();
  const counted = record.inventory.filter((entry) => counts(entry, record.healthChecks) && !entry.unwanted);
  const watched = counted.flatMap((entry) => {
    const lookup = apis.lookupAnyVersion(entry);
    return lookup.status === 'served' ? { entry, target: targetOf(lookup.resource, entry) } : [];
  });
  const seen = await pLimit(REQUESTS_PER_UNIT).map(watched, async ({ entry, target }) => ({
    entry,
    live: await cluster.client.get(target),
  }));
  // While drift is only reported, or contested by another field manager, it is not for a health check to put it back.
  const mayLack = record.drift?.objects.some((drift) => isUnresolved(drift) && drift.outcome !== 'kept');
  if (!mayLack && seen.some(({ entry, live }) => !live && !entry.spent)) return 'missing';

  const endings = new Map(seen.map(({ entry, live }) => [entry, live && endingOf(live)]));
  const outcome = await statusOfHealth(
    new HealthReader(cluster, addons, record.healthChecks),
    seen.flatMap(({ live }) => live ?? []),
    seen.flatMap(({ entry, live }) => (live ? [] : entry)),
    { ...context, lastMessage: record.outcome.message },
  );
  // What cannot be read has not been seen to recover.
  const isUnseen =
    outcome.state === 'Ready' && counted.some((entry) => apis.lookupAnyVersion(entry).status === 'unknown');
  return {
    outcome: isUnseen ? record.outcome : outcome,
    inventory: record.inventory.map((entry) =>
      endings.get(entry)?.spent ? { ...entry, ...endings.get(entry) } : entry,
    ),
  };
}
