import { isLeftUnread, placeInSource } from '@tenantry/model';
import type { PruneCandidate } from '../desired/prune-candidate.ts';
import { pruneCandidatesOf } from '../desired/removals.ts';
import type { GateContext } from '../gates/gate.ts';

/**
 * The removals that are in doubt only because a preview has left a team's repository unread. The sync will read it, so
 * a change that moves units to a private repository must not fail for that.
 */
export function removalsLeftToMerge({ desiredState, instance, records, candidates }: GateContext): Set<string> {
  const { snapshot } = desiredState;
  const { catalog } = snapshot;
  const unreadable = catalog.unreadable.filter(
    ({ file }) => !isLeftUnread(catalog, placeInSource(catalog, file)?.source),
  );
  if (unreadable.length === catalog.unreadable.length) return new Set();
  const inDoubt = (all: readonly PruneCandidate[]): string[] =>
    all.flatMap(({ record, doubt }) => (doubt ? record.id : []));
  const asIfRead = { ...desiredState, snapshot: { ...snapshot, catalog: { ...catalog, unreadable } } };
  const heldAnyway = new Set(inDoubt(pruneCandidatesOf(asIfRead, instance, records)));
  return new Set(inDoubt(candidates).filter((id) => !heldAnyway.has(id)));
}
