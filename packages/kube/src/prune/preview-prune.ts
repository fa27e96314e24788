import { type Change, formatDuration, isNamespace, type KubeObject, refOf } from '@tenantry/model';
import type { Cluster } from '../cluster.ts';
import { withHelmMarks } from '../helm/marks.ts';
import { deleteHooksAhead } from '../helm/teardown.ts';
import { sidesOf } from '../plan/content.ts';
import type { UnitRecord } from '../records/record.ts';
import { evidentLossOf } from './data-loss.ts';
import { deletionOf, planPrune, type Removal } from './plan-prune.ts';
import { isNeededByCluster, isProtected, waitsForGrace } from './rules.ts';

/** The deletions that `pruneUnit` would make or schedule, and the hooks that it would run. */
export async function previewPrune(
  cluster: Cluster,
  removal: Removal,
  record: UnitRecord,
): Promise<{ changes: Change[]; hooks: string[] }> {
  const now = Date.now();
  const occupied = Object.entries(removal.occupied).filter(([key]) => !removal.vacating?.includes(key));
  const fates = await planPrune(cluster, { ...removal, occupied: Object.fromEntries(occupied) }, record, now);
  const changes = fates
    .filter((fate) => fate.fate === 'doomed')
    .flatMap((doomed) => {
      const { live, dueAt, hold } = doomed.goesWith ?? doomed;
      const isNews = dueAt > now ? !doomed.entry.retiredAt : !hold;
      if (!isNews || live.metadata.deletionTimestamp) return [];
      return {
        ...deletionOf(doomed),
        ...(dueAt > now && { grace: formatDuration(dueAt - now) }),
        before: sidesOf(doomed.live, undefined).before,
      };
    });
  return { changes, hooks: await deleteHooksAhead(cluster.client, removal, record, fates) };
}

/** With no cluster: the same rules, for the object as it was rendered. `removal.helm` is the release that had it. */
export function previewDeletionOffline(object: KubeObject, removal: Removal): Change[] {
  const ref = refOf(object);
  if (isNeededByCluster(ref) || isProtected(withHelmMarks(object, removal.helm))) return [];
  const loses = evidentLossOf(object) !== undefined;
  const change: Change = { action: 'delete', ...ref, before: sidesOf(object, undefined).before };
  if (waitsForGrace(removal, ref, loses) && removal.graceMs > 0) change.grace = formatDuration(removal.graceMs);
  if (loses) change.loses = isNamespace(object) ? 'everything in it' : 'the data that it holds';
  return [change];
}
