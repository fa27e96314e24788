import type { RolloutMember, RolloutRecord } from '@tenantry/apply';
import { commitOfRollout } from '@tenantry/model';
import { isLeaving } from './changes/versions.ts';
import { describeFreeze, type FreezeEnd, type FrozenUntil } from './freeze.ts';

export interface Circumstances {
  frozenUntil: FrozenUntil;
  isSuspended: (id: string) => boolean;
}

/** By unit, what its version at the tip waits for. That version has all its changes, so each rollout must let it go. */
export function holdsOf(rollouts: readonly RolloutRecord[], circumstances: Circumstances): Map<string, string> {
  const holds = new Map<string, string>();
  for (const rollout of rollouts) {
    for (const member of rollout.members) {
      const hold = holds.get(member.id) ?? holdOn(member, rollout, circumstances);
      if (hold !== undefined) holds.set(member.id, hold);
    }
  }
  return holds;
}

/** The words change only when the cause does, as each change is a write of the unit's record. */
export function holdOn(
  member: RolloutMember,
  rollout: RolloutRecord,
  circumstances: Circumstances,
): string | undefined {
  if (member.reached || isLeaving(member)) return undefined;
  const until = freezeOn(member, rollout, circumstances.frozenUntil);
  if (until !== undefined) return describeFreeze(until);
  if (member.atOnce) return undefined;
  const name = nameOf(rollout);
  if (rollout.state === 'Halted') return `waiting, as ${name} has halted`;
  if (member.wave >= rollout.begunAt.length) {
    const wave = `wave ${member.wave + 1} of ${name}`;
    return `waiting for ${rollout.after.length > 0 ? `${rollout.after.join(', ')}, and then for ${wave}` : wave}`;
  }
  // Its record would take the change now, and apply it on the resume, by when the rollout may have halted.
  return circumstances.isSuspended(member.id) ? `waiting to be resumed, for ${name}` : undefined;
}

/** The rollout has yet to give it the change. */
export function isOwed(member: RolloutMember, { isSuspended }: Pick<Circumstances, 'isSuspended'>): boolean {
  return !member.reached && !isLeaving(member) && !isSuspended(member.id);
}

export function freezeOn(
  member: RolloutMember,
  rollout: RolloutRecord,
  frozenUntil: FrozenUntil,
): FreezeEnd | undefined {
  return passesFreeze(member, rollout) ? undefined : frozenUntil(member.id);
}

export function passesFreeze({ atOnce, wave }: RolloutMember, { promoted }: RolloutRecord): boolean {
  return atOnce === 'revert' || wave <= (promoted?.wave ?? -1);
}

export function nameOf(rollout: Pick<RolloutRecord, 'commits'>): string {
  return `the rollout of ${commitOfRollout(rollout).slice(0, 7)}`;
}

export function waveCountOf({ members, begunAt }: RolloutRecord): number {
  return members.reduce((most, { wave }) => Math.max(most, wave + 1), begunAt.length);
}
