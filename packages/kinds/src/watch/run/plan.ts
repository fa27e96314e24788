import { posix } from 'node:path';
import type { UnitRecord } from '@tenantry/apply';
import { ApiError } from '@tenantry/kube';
import { type Diagnostic, isTroubled, redact, startOf, type Unit, type UnitResult, warningAt } from '@tenantry/model';
import type { DesiredState, PlannedUnit, PreviewContext, WarningContext } from '@tenantry/pipeline';
import { abandonedBy, describeCarriers, describeFinalizer, findCarriers, markOf } from './finalizers.ts';
import { doomedAmong } from './retire.ts';
import { isWatch } from './unit.ts';

/** Warns of each of these units that would leave a finalizer with nothing to run it. */
export async function finalizerWarnings(
  desiredState: DesiredState,
  ids: readonly string[],
  known: WarningContext,
): Promise<Diagnostic[]> {
  const { records, cluster, before } = known;
  const { catalog, path } = desiredState.snapshot;
  const warnings: Diagnostic[] = [];
  for (const id of ids) {
    const [old, unit] = [before, catalog]
      .map((from) => from?.units.get(id))
      .map((one) => (isWatch(one) ? one : undefined));
    if (unit ? unit.errors.length > 0 : catalog.unreadable.length > 0) continue;
    const mark = records.find((record) => record.id === id)?.watch ?? (old && markOf(old, ''));
    const abandoned = abandonedBy(unit, mark);
    if (!mark || !abandoned[0]) continue;

    const carriers =
      cluster &&
      (await findCarriers(cluster, catalog, mark, abandoned).catch((error: unknown) => {
        if (!(error instanceof ApiError)) throw error;
        return undefined;
      }));
    const isDoomed = doomedAmong(records, desiredState);
    const [first, ...rest] = carriers?.filter(({ object }) => unit !== undefined || !isDoomed(object)) ?? [];
    if (carriers && !first) continue;

    const who = first
      ? describeCarriers([first, ...rest])
      : `objects may still carry ${describeFinalizer(abandoned[0])}`;
    const message = `${who}, which ${id} will no longer run, so deleting will hang; keep the finalizer while any object has it`;
    const source = (unit ?? old)?.source ?? startOf(posix.join(path, 'tenantry.yaml'));
    const secrets = [...(unit?.substituted ?? []), ...(old?.substituted ?? [])];
    warnings.push(warningAt(source, 'finalizer-abandoned', redact(message, secrets)));
  }
  return warnings;
}

/** Adds what becomes of each watch's controller. */
export function planControllers(
  plannedUnits: Map<string, PlannedUnit>,
  { desiredState, records }: PreviewContext,
): void {
  for (const [id, { result, heldBy }] of plannedUnits) {
    if (!id.startsWith('watch/') || isTroubled(result) || heldBy === 'suspend') continue;
    result.controller = controllerChangeOf(
      desiredState.units.get(id)?.unit,
      records.find((record) => record.id === id),
    );
  }
}

function controllerChangeOf(unit: Unit | undefined, record: UnitRecord | undefined): UnitResult['controller'] {
  if (!unit) return 'stops';
  if (!record || record.removed) return 'starts';
  return record.sourceDigest === unit.digest ? undefined : 'changes';
}
