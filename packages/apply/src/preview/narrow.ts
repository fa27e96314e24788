import type { ApiIndex } from '@tenantry/kube';
import { keyOfObject, type Manifest, objectKey, type ObjectRef, refOf, waveOf } from '@tenantry/model';
import { startPlan } from '../plan/plan-object.ts';
import { upcomingIn } from '../plan/prerequisites.ts';
import type { InventoryEntry } from '../records/record.ts';
import type { PlanTask } from './preview-unit.ts';

/** True only if the live object is known to be as this entry has it. */
export type CacheCheck = (entry: InventoryEntry) => boolean;

/**
 * A task with the same plan, less the objects that planning would only read and keep: those that are wanted as they
 * were last applied, and that nobody has touched since.
 */
export function narrowed(task: PlanTask, apis: ApiIndex, isIntact: CacheCheck): PlanTask {
  const { desired, record, removal } = task;
  // A team's rights are checked by reading, and hooks and waves depend on the whole unit.
  if (!desired || !record?.applied || (desired.team ?? record.team) || desired.hooks || desired.helm?.hooks.length)
    return task;
  if (desired.manifests.some(({ object }) => waveOf(object, desired.helm !== undefined) !== 0)) return task;
  // Without such an entry, the unit may be taking over a release.
  const applied = record.inventory.find(({ uid, unwanted }) => uid && !unwanted);
  if (!applied) return task;

  const entries = new Map(record.inventory.map((entry) => [objectKey(entry), entry]));
  const entryOf = ({ object }: Manifest): InventoryEntry | undefined => entries.get(keyOfObject(object));
  const manifests = desired.manifests.filter((manifest) => {
    const entry = entryOf(manifest);
    if (!entry?.digest || entry.fittedTo || manifest.portFrom || apis.lookup(manifest.object).status !== 'served')
      return true;
    return !isIntact(entry) || startPlan(manifest, desired).digest !== entry.digest;
  });
  // What is left out may be a webhook or API that the rest repairs. Secrets are in the rest even if they are unchanged.
  const refsOf = (some: readonly Manifest[]): ObjectRef[] => some.map(({ object }) => refOf(object));
  const changed = manifests.filter((manifest) => entryOf(manifest)?.digest !== startPlan(manifest, desired).digest);
  const repairs = upcomingIn(desired.unit, refsOf(desired.manifests), refsOf(changed)).filter(
    ({ action }) => action === 'repair',
  );
  const upcoming = [...(desired.upcoming ?? []), ...repairs];
  const inventory = removal ? record.inventory : [...new Set([applied, ...manifests.flatMap((m) => entryOf(m) ?? [])])];
  const helm = desired.helm && { ...desired.helm, metadata: {}, defaults: {}, values: {} };
  return { ...task, desired: { ...desired, upcoming, manifests, helm }, record: { ...record, inventory } };
}
