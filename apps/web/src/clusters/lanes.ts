import type { InstanceSummary, Rollout } from '@tenantry/api';

/** So many instances that say the same still get a lane each. */
const MOST_APART = 2;

/** What a change does in one instance, or in several where it is the same. */
export interface Lane {
  names: string[];
  /** Where they are several, its waves hold the sums. */
  rollout?: Rollout;
  /** Without a rollout: `clear` has synced the change and has nothing left to do; `behind` may yet get one. */
  standing: 'open' | 'clear' | 'behind' | 'unknown';
}

export interface FleetRollout {
  /** As the first instance has it. */
  first: Rollout;
  lanes: Lane[];
}

/** Each change that is under way somewhere, with every instance's part in it. Halted ones come first. */
export function rolloutsAcross(instances: readonly InstanceSummary[]): FleetRollout[] {
  const all = instances.flatMap(({ rollouts }) => rollouts);
  const firsts = all.filter((rollout, index) => all.findIndex((other) => isSame(other, rollout)) === index);
  const isHalted = ({ lanes }: FleetRollout): number =>
    Number(lanes.some(({ rollout }) => rollout?.state === 'Halted'));
  return firsts
    .map((first) => ({ first, lanes: folded(lanesOf(first, instances)) }))
    .sort((left, right) => isHalted(right) - isHalted(left));
}

function isSame(left: Rollout, right: Rollout): boolean {
  return left.revision.commit === right.revision.commit;
}

function lanesOf(first: Rollout, instances: readonly InstanceSummary[]): Lane[] {
  const { commit } = first.revision;
  const having = instances.filter(({ rollouts }) => rollouts.some((each) => isSame(each, first)));
  // These are known to hold the change.
  const commits = new Set([commit, ...having.flatMap(({ revision, pending }) => pending ?? revision ?? [])]);
  return instances.map(({ name, leader, revision, pending, rollouts }): Lane => {
    const rollout =
      rollouts.find((each) => isSame(each, first)) ?? rollouts.find((each) => each.commits.includes(commit));
    if (rollout) return { names: [name], rollout, standing: 'open' };
    if (leader !== 'self') return { names: [name], standing: 'unknown' };
    const isClear = revision !== undefined && pending === undefined && commits.has(revision);
    return { names: [name], standing: isClear ? 'clear' : 'behind' };
  });
}

/** Those that have not begun and wait for the same, and those with no rollout, share a lane. */
function folded(lanes: readonly Lane[]): Lane[] {
  const keyOf = ({ names, rollout, standing }: Lane): string => {
    if (!rollout) return standing;
    const isIdle = rollout.waves.every(({ state }) => state === 'waiting');
    return isIdle ? `${rollout.waves.length} waves ${rollout.message}` : `instance ${names.join()}`;
  };
  return lanes.flatMap((lane) => {
    const alike = lanes.filter((other) => keyOf(other) === keyOf(lane));
    if (alike.length <= MOST_APART) return lane;
    if (lane !== alike[0]) return [];
    const sumOf = (index: number): number =>
      alike.reduce((sum, { rollout }) => sum + (rollout?.waves[index]?.count ?? 0), 0);
    const rollout = lane.rollout && {
      ...lane.rollout,
      waves: lane.rollout.waves.map(({ state }, index) => ({ state, count: sumOf(index), units: [] })),
    };
    return { ...lane, names: alike.flatMap(({ names }) => names), rollout };
  });
}
