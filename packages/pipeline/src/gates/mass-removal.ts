import { HOW_TO_CONFIRM, isOfGrant } from '@tenantry/apply';
import { count, groupBy, type Instance, isNamespace, kindOfId } from '@tenantry/model';
import type { DesiredState } from '../desired/desired-state.ts';
import type { PruneCandidate } from '../desired/prune-candidate.ts';
import type { DesiredKind } from '../resolved/kind.ts';
import type { Gate, GateContext } from './gate.ts';

const OBJECTS_PER_UNIT = 10;
const FEWEST_OF_A_MAJORITY = 3;

type Leaving = Pick<PruneCandidate, 'record' | 'fresh'> & { removal: { removed: boolean } };

/** Holds removals that are too many, or look like an accident, until someone confirms them. */
export const massRemovalGate: Gate = {
  async prepare(context) {
    const messages = await unconfirmedRemovals(context);
    return ({ action, id }) => {
      const message = action === 'prune' ? messages.get(id) : undefined;
      if (message === undefined) return undefined;
      return { effect: 'wait', status: { state: 'Blocked', message }, awaitsConfirmation: true };
    };
  },
};

/** The units that must wait for a confirmation, each with its message. */
async function unconfirmedRemovals(context: GateContext): Promise<Map<string, string>> {
  const { desiredState, instance, records } = context;
  // What leaves in a later wave counts already, or a mass removal would get through in slices.
  const later = records
    .filter(({ id }) => desiredState.snapshot.pinned.has(id) && !desiredState.snapshot.pinned.get(id))
    .map((record): Leaving => ({ record, removal: { removed: true }, fresh: record.inventory }));
  const candidates = [...context.candidates, ...later].filter(({ fresh }) => fresh.length > 0);
  const liveUnits = records.filter(({ inventory }) => inventory.some(({ retiredAt }) => !retiredAt)).length;
  const suspects = await massesByTeam(candidates, desiredState, instance, liveUnits);
  if (suspects.size === 0) return suspects;

  const byId = new Map(records.map((record) => [record.id, record]));
  const confirmed = new Set(await desiredState.snapshot.confirmed([...suspects.keys()], (id) => byId.get(id)));
  if (confirmed.size === 0) return suspects;
  const rest = candidates.filter(({ record }) => !confirmed.has(record.id));
  return massesByTeam(rest, desiredState, instance, liveUnits - (candidates.length - rest.length));
}

/** A team whose own removals are a mass waits alone. All others are counted together. */
async function massesByTeam(
  candidates: readonly Leaving[],
  desiredState: DesiredState,
  instance: Instance,
  liveUnits: number,
): Promise<Map<string, string>> {
  const held = new Map<string, string>();
  for (const [team, own] of groupBy(candidates, ({ record }) => record.team ?? '')) {
    if (team)
      for (const [id, message] of await massesAmong(own, desiredState, instance, liveUnits)) held.set(id, message);
  }
  const rest = candidates.filter(({ record }) => !held.has(record.id));
  const removed = candidates.filter(({ record, removal }) => removal.removed && held.has(record.id)).length;
  return new Map([...held, ...(await massesAmong(rest, desiredState, instance, liveUnits - removed))]);
}

async function massesAmong(
  candidates: readonly Leaving[],
  desiredState: DesiredState,
  { prune }: Instance,
  liveUnits: number,
): Promise<Map<string, string>> {
  const units = candidates.filter(({ removal }) => removal.removed).length;
  const objects = candidates.reduce((sum, { removal, fresh }) => sum + (removal.removed ? 0 : fresh.length), 0);

  async function reasonFor({ record, removal, fresh }: Leaving): Promise<string | undefined> {
    if (removal.removed && units >= 2 && units === liveUnits) return `all ${units} units would be removed`;
    if (removal.removed && units > prune.confirmAbove)
      return `${count(units, 'unit')} would be removed, and prune.confirmAbove is ${prune.confirmAbove}`;
    if (removal.removed && units >= FEWEST_OF_A_MAJORITY && units > liveUnits / 2)
      // A team is not told how many units the others have.
      return `${record.team ? 'more than half of all' : `${units} of ${liveUnits}`} units would be removed`;
    if (!removal.removed && objects > prune.confirmAbove * OBJECTS_PER_UNIT)
      return `${count(objects, 'object')} would be deleted from units that stay`;
    if (desiredState.units.get(record.id)?.empty && !fresh.every((entry) => isNamespace(entry) || isOfGrant(entry)))
      return 'its chart now renders nothing';
    const kind: DesiredKind | undefined = kindOfId(desiredState.snapshot.catalog, record.id);
    if (removal.removed && (await kind?.wasEmptied?.(record.id, desiredState.snapshot)))
      return 'its files are now empty';
    return record.awaitingConfirmation ? 'it is part of a mass removal' : undefined;
  }

  const masses = new Map<string, string>();
  for (const candidate of candidates) {
    const reason = await reasonFor(candidate);
    if (reason) masses.set(candidate.record.id, `nothing is deleted yet: ${reason}; ${HOW_TO_CONFIRM}`);
  }
  return masses;
}
