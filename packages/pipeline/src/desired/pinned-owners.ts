import { isCrd, objectKey } from '@tenantry/model';
import type { Claims } from '../resolved/claims.ts';
import { blockedBy, type ResolvedUnit } from '../resolved/resolved-unit.ts';
import type { Snapshot } from '../source/snapshot.ts';

/** An object that moves out of a pinned unit is still that one's, so its new unit waits, and is not at fault. */
export function awaitPinnedOwners(
  units: readonly ResolvedUnit[],
  claims: Claims,
  { pinned }: Snapshot,
): { units: readonly ResolvedUnit[]; claims: Claims } {
  if (pinned.size === 0) return { units, claims };
  const messages = new Map<string, string>();
  const settled = new Map(claims);
  for (const [key, competing] of claims) {
    const owner = competing.length > 1 ? competing.find(({ by }) => pinned.has(by.unit.id)) : undefined;
    // Units may share a CRD.
    if (!owner || isCrd(owner.ref)) continue;
    const newcomers = competing.filter(
      ({ by }) => !pinned.has(by.unit.id) && !by.record?.inventory.some((own) => own.uid && objectKey(own) === key),
    );
    for (const { by, ref } of newcomers)
      messages.set(by.unit.id, `waiting for ${owner.by.unit.id}, which still has ${ref.kind} ${ref.name}`);
    settled.set(
      key,
      competing.filter((claim) => !newcomers.includes(claim)),
    );
  }
  const held = units.map((resolved) => {
    const message = messages.get(resolved.unit.id);
    return message ? blockedBy(resolved, { state: 'Waiting', message, lasting: false }) : resolved;
  });
  return { units: held, claims: settled };
}
