import {
  count,
  formatDuration,
  groupBy,
  type Preview,
  type Rollout,
  type RolloutPlan,
  stringifyJson,
  timestampOf,
} from '@tenantry/model';
import { describePlan, progressOf } from '../rollouts.ts';
import { someOf } from '../wording.ts';
import { clusterNames } from './clusters.ts';
import type { Block } from './layout.ts';
import { name, prose } from './names.ts';

const MOST_NAMED = 8;
const MARKS = {
  done: '✅ Done',
  applying: '🔄 Applying',
  soaking: '⏳ Soaking',
  waiting: '⏸️ Waiting',
  halted: '🛑 Halted',
};

type Plans = ReadonlyMap<string, RolloutPlan>;

/** Which units go in which wave, in which cluster. Clusters with the same plan share an item. */
export function planBlock(previews: readonly Preview[]): Block {
  const plans: Plans = new Map(previews.flatMap(({ instance, rollout }) => (rollout ? [[instance, rollout]] : [])));
  const ordered = [...plans].sort(([, left], [, right]) => left.after.length - right.after.length);
  const items = Array.from(groupBy(ordered, ([, plan]) => stringifyJson(plan)).values(), (group) => {
    const [[, plan]] = group;
    const waves = plan.waves.map((units, index) => `  ${index + 1}. ${unitsOf(units)}\n`);
    const atOnce = plan.atOnce.length > 0 ? [`\n  These wait for no wave: ${namesOf(plan.atOnce)}\n`] : [];
    const clusters = clusterNames(group.map(([instance]) => ({ instance })));
    return [`- ${clusters}: ${prose(describePlan(plan))}\n`, ...waves, ...atOnce].join('');
  });
  return { noun: 'rollout plan', items, frame: (body) => `#### Rollout\n\n${body}\n${earliestEndOf(plans)}\n` };
}

/** The live view. Clusters that are at the same point share an item. */
export function progressBlock(clusters: readonly { instance: string; rollout?: Rollout | undefined }[]): Block {
  const open = clusters.flatMap(({ instance, rollout }) => (rollout ? { instance, rollout } : []));
  open.sort((left, right) => right.rollout.begun - left.rollout.begun);
  const items = Array.from(groupBy(open, ({ rollout }) => stringifyJson(rollout)).values(), (group) => {
    const [{ rollout }] = group;
    const waves = progressOf(rollout).map(
      ({ state, units }, index) => `  ${index + 1}. ${MARKS[state]}: ${unitsOf(units)}\n`,
    );
    return [`- ${clusterNames(group)}: ${prose(rollout.message)}\n`, ...waves].join('');
  });
  const commands = 'Comment `/promote` to release the next wave now, or `/revert` to undo the change.';
  return { noun: 'rollout', items, frame: (body) => `#### Rollout\n\n${body}\n${commands}\n` };
}

function unitsOf(units: readonly string[]): string {
  if (units.length === 0) return 'no unit is left';
  return units.length > MOST_NAMED ? `${count(units.length, 'unit')}: ${namesOf(units)}` : namesOf(units);
}

function namesOf(units: readonly string[]): string {
  return someOf(units.map(name), MOST_NAMED);
}

/** If it were merged now, and every wave were healthy at once. */
function earliestEndOf(plans: Plans): string {
  const ends = new Map<string, { afterMergeMs: number; notBefore: number }>();
  // `after` names all that come earlier, so a shorter list is never of a later instance.
  for (const [instance, { after, waves, soakMs, frozenUntil }] of [...plans].sort(
    ([, left], [, right]) => left.after.length - right.after.length,
  )) {
    const earlier = after.flatMap((other) => ends.get(other) ?? []);
    const start = Math.max(frozenUntil ? Date.parse(frozenUntil) : 0, ...earlier.map(({ notBefore }) => notBefore));
    const ownMs = waves.length * soakMs;
    const afterMergeMs = Math.max(0, ...earlier.map((each) => each.afterMergeMs)) + ownMs;
    ends.set(instance, { afterMergeMs, notBefore: start && start + ownMs });
  }
  const [afterMergeMs, notBefore] = (['afterMergeMs', 'notBefore'] as const).map((key) =>
    Math.max(0, ...Array.from(ends.values(), (each) => each[key])),
  );
  const unknown = [...new Set([...plans.values()].flatMap(({ after }) => after))].filter((each) => !plans.has(each));
  const start = unknown.length > 0 ? `${someOf(unknown.map(name), MOST_NAMED)} has finished` : 'the merge';
  if (notBefore) return `Unless it is promoted, it ends at ${timestampOf(notBefore)} at the earliest.`;
  return afterMergeMs
    ? `It ends ${formatDuration(afterMergeMs)} after ${start} at the earliest.`
    : 'It ends as soon as each wave is healthy.';
}
