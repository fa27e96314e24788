import type { RolloutRecord } from '@tenantry/apply';
import { type Circumstances, isOwed } from './holds.ts';

/** A rollout whose current wave has reached no unit. */
interface Stuck {
  rollout: RolloutRecord;
  needs: readonly string[];
  /** The units that it keeps for later waves. */
  keeps: ReadonlySet<string>;
}

/** Rollouts can order the same units differently, and so wait for each other. The oldest one's order then holds. */
export function withoutDeadlock(
  rollouts: readonly RolloutRecord[],
  circumstances: Pick<Circumstances, 'isSuspended'>,
): readonly RolloutRecord[] {
  const [oldest, ...later] = inCycles(
    rollouts.flatMap((rollout): Stuck | [] => {
      const { state, members, begunAt } = rollout;
      const current = begunAt.length - 1;
      if (state !== 'Waiting' || members.some(({ wave, reached }) => wave === current && reached)) return [];
      const owed = members.filter((member) => isOwed(member, circumstances));
      const needs = owed.filter(({ wave }) => wave === current).map(({ id }) => id);
      const keeps = owed.filter(({ wave, atOnce }) => wave > current && !atOnce).map(({ id }) => id);
      return needs.length > 0 ? { rollout, needs, keeps: new Set(keeps) } : [];
    }),
  );
  const first = new Set(oldest?.needs);
  return rollouts.map((rollout) => {
    if (!later.some((each) => each.rollout === rollout)) return rollout;
    const wave = rollout.begunAt.length - 1;
    const members = rollout.members.map((each) => (first.has(each.id) && each.wave > wave ? { ...each, wave } : each));
    return { ...rollout, members };
  });
}

/** One that waits for a rollout which can still move, or for a freeze, only needs time. */
function inCycles(stuck: readonly Stuck[]): readonly Stuck[] {
  const left = stuck.filter(
    ({ needs, keeps }) =>
      needs.every((id) => stuck.some((other) => other.keeps.has(id))) &&
      stuck.some((other) => other.needs.some((id) => keeps.has(id))),
  );
  return left.length < stuck.length ? inCycles(left) : left;
}
