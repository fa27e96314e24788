import type { RolloutMember, RolloutRecord, UnitRecord } from '@tenantry/apply';
import { clip, count, formatDuration, type Instance, messageOf, timestampOf } from '@tenantry/model';
import { isLeaving } from './changes/versions.ts';
import { describeFreeze } from './freeze.ts';
import type { Finding } from './health/finding.ts';
import type { Baseline } from './health/observer.ts';
import { findingOfCheck, latestStartOf } from './health/plays.ts';
import { findingIn } from './health/units.ts';
import { type Circumstances, freezeOn, isOwed, waveCountOf } from './holds.ts';
import type { Awaited } from './predecessors.ts';

/** Controllers and the API server's admission caches need a moment to show what a change has done. */
const SHORTEST_SOAK_MS = 2000;
/** For a write that has failed: time for several more tries. */
const RETRIES_MS = 30_000;
const LONGEST_MESSAGE = 1000;

export interface Surroundings extends Circumstances {
  instance: Instance;
  now: number;
  recordOf: (id: string) => UnitRecord | undefined;
  /** What another rollout holds this unit for. */
  heldElsewhere: (id: string) => string | undefined;
  /** False until a sync has looked at the records' health, which may be old after a restart. */
  mayTimeOut: boolean;
  reasonToAwait: (predecessor: string, rollout: RolloutRecord) => Promise<Awaited | undefined>;
  baselineOf: (rollout: RolloutRecord, members: readonly RolloutMember[]) => Promise<Baseline>;
  observe: (rollout: RolloutRecord, members: readonly RolloutMember[], isThorough: boolean) => Promise<Finding[]>;
}

/** Takes a rollout as far as it may go now. Undefined once its last wave has passed. */
export async function advance(open: RolloutRecord, around: Surroundings): Promise<RolloutRecord | undefined> {
  const begun = open.begunAt.length;
  if ((open.promoted?.wave ?? -1) >= begun)
    return beginWave({ ...open, after: [], ignored: [...open.ignored, ...open.unhealthy], unhealthy: [] }, around);
  const { rollout, wait } = await readinessOf(open, around);
  if (begun === 0) return wait === undefined ? beginWave(rollout, around) : waiting(rollout, wait, around);
  const judged = await judge(rollout, wait, around);
  return judged === 'passed' ? beginWave({ ...rollout, unhealthy: [] }, around) : judged;
}

/** What the next wave waits for, beside the health of those before it. */
async function readinessOf(
  open: RolloutRecord,
  around: Surroundings,
): Promise<{ rollout: RolloutRecord; wait: string | undefined }> {
  const next = open.members.filter(({ wave }) => wave === open.begunAt.length);
  const awaited = new Map<string, Awaited>();
  const isUrgent = next.some(({ atOnce }) => atOnce === 'fix' || atOnce === 'revert');
  for (const name of isUrgent ? [] : open.after) {
    const found = await around.reasonToAwait(name, open);
    if (found) awaited.set(name, found);
  }
  const halted = [...awaited].find(([, { isHalted }]) => isHalted);
  const rollout = isUrgent ? open : { ...open, after: [...awaited.keys()], ...(halted && { haltedEarlier: true }) };
  if (next.length === 0) return { rollout, wait: undefined };
  const first = halted ?? [...awaited][0];
  if (first) return { rollout, wait: `waiting for ${first[0]}, ${first[1].reason}` };
  const ends = next.map((member) => (member.reached ? undefined : freezeOn(member, open, around.frozenUntil)));
  const [until] = ends;
  return { rollout, wait: until !== undefined && !ends.includes(undefined) ? describeFreeze(until) : undefined };
}

async function beginWave(rollout: RolloutRecord, around: Surroundings): Promise<RolloutRecord | undefined> {
  const wave = rollout.begunAt.length;
  if (wave >= waveCountOf(rollout)) return undefined;
  const members = rollout.members.filter((member) => member.wave === wave);
  let baseline: Baseline = { unhealthy: [], admitted: [] };
  try {
    baseline = await around.baselineOf(rollout, members);
  } catch (error) {
    // The rest of the pass goes on: it may bring the cure.
    const cause = clip(messageOf(error), LONGEST_MESSAGE);
    if ((rollout.promoted?.wave ?? -1) < wave)
      return waiting(
        rollout,
        `waiting to learn what is healthy before ${describeWave(rollout, wave)}: ${cause}`,
        around,
      );
  }
  return {
    ...showing(rollout, 'Progressing', `applying ${describeWave(rollout, wave)}`, around),
    since: around.now,
    begunAt: [...rollout.begunAt, around.now],
    ignored: [...new Set([...rollout.ignored, ...baseline.unhealthy])],
    admitted: [...new Set([...rollout.admitted, ...baseline.admitted])],
    healthySince: undefined,
    unhealthyMs: undefined,
    unhealthySince: undefined,
    checkedAfter: undefined,
  };
}

/** `wait` is what the next wave waits for. The waves before the current one must stay healthy too. */
async function judge(
  rollout: RolloutRecord,
  wait: string | undefined,
  around: Surroundings,
): Promise<RolloutRecord | 'passed'> {
  const { now, instance } = around;
  const wave = rollout.begunAt.length - 1;
  const members = judgedAmong(rollout, around);
  const suspended = rollout.members.find(({ id, reached }) => reached && around.isSuspended(id));
  // Removing a broken canary before its time is up must not pass the wave either.
  if (members.length === 0 && (rollout.state === 'Halted' || (rollout.unhealthy.length > 0 && !suspended))) {
    const message = suspended
      ? `${suspended.id}, at which it halted, is suspended; resume that, or promote it`
      : 'the units at which it halted no longer have it; revert it for the others too, or promote it';
    return showing(rollout, 'Halted', message, around);
  }
  const recorded = findingsInRecords(rollout, members, around);
  if (recorded.some(({ severity }) => severity !== 'awaited')) return troubled(rollout, recorded, around);
  const unreached = rollout.state === 'Halted' ? undefined : whatIsUnreached(rollout, around);
  if (unreached) return { ...unreached, healthySince: undefined };

  const soakMs = Math.max(instance.rollout?.soakMs ?? 0, SHORTEST_SOAK_MS);
  const soakUntil = (rollout.healthySince ?? now) + soakMs;
  const isOver = now >= soakUntil && wait === undefined;
  // While its plays run, and after one has failed, the look at the end of the soak still stands.
  const checks = Object.entries(rollout.checkedAfter ?? {}).flatMap(
    ([id, after]) => findingOfCheck(id, around.recordOf(id), after) ?? [],
  );
  const isThorough = rollout.healthySince === undefined || (isOver && checks.length === 0);
  const observed = await around.observe(rollout, members, isThorough);
  if (observed.length > 0) return troubled(rollout, observed, around);

  const unhealthyMs = rollout.state === 'Halted' ? undefined : unhealthyMsOf(rollout, now) || undefined;
  const healthy = { ...rollout, unhealthy: [], unhealthyMs, unhealthySince: undefined };
  const failure = checks.find(({ severity }) => severity === 'failed');
  if (failure)
    return showing(healthy, 'Halted', `${describeWave(rollout, wave)} has failed: ${failure.message}`, around);
  if (recorded[0]) return { ...waiting(healthy, recorded[0].message, around), healthySince: undefined };
  // Units that the halt has kept back come first.
  const keptBack = whatIsUnreached(healthy, around);
  if (keptBack) return { ...keptBack, healthySince: undefined };

  const soaking = { ...healthy, healthySince: rollout.healthySince ?? now };
  if (now < soakUntil) {
    const message = `${describeWave(rollout, wave)} is healthy, and soaks until ${timestampOf(soakUntil)}`;
    return { ...showing(soaking, 'Soaking', message, around), soakUntil };
  }
  if (wait !== undefined) return waiting({ ...soaking, checkedAfter: undefined }, wait, around);
  const plays = checkPlaysOf(instance);
  const isAsked = plays.every((id) => rollout.checkedAfter?.[id] !== undefined);
  const pending = checks.find(({ subject }) => plays.includes(subject));
  if (isAsked && !pending) return 'passed';
  const checkedAfter = Object.fromEntries(
    plays.map((id) => [id, rollout.checkedAfter?.[id] ?? latestStartOf(around.recordOf(id))]),
  );
  const message = pending?.message ?? `the check ${plays.join(', ')} has yet to succeed`;
  return showing({ ...soaking, checkedAfter }, 'Progressing', `${describeWave(rollout, wave)}: ${message}`, around);
}

/** Those that have the change and answer for it. One that a later commit has edited does so only if no other can. */
function judgedAmong({ members, begunAt }: RolloutRecord, { isSuspended, recordOf }: Surroundings): RolloutMember[] {
  const reached = members
    .filter(({ id, wave, reached }) => reached && wave < begunAt.length && !isSuspended(id))
    .filter(({ id, behind }) => behind === undefined || !recordOf(id)?.removed);
  const unedited = reached.filter(({ edited }) => !edited);
  const wave = begunAt.length - 1;
  const isCurrent = (member: RolloutMember): boolean => member.wave === wave;
  return unedited.some(isCurrent)
    ? unedited
    : [...unedited, ...reached.filter((each) => each.edited && isCurrent(each))];
}

function findingsInRecords(rollout: RolloutRecord, members: readonly RolloutMember[], around: Surroundings): Finding[] {
  const skipped = new Set([...rollout.ignored, ...Object.keys(rollout.checkedAfter ?? {})]);
  return members.flatMap((member): Finding | Finding[] => {
    const record = skipped.has(member.id) ? undefined : around.recordOf(member.id);
    const until = record?.outcome.state === 'Waiting' ? freezeOn(member, rollout, around.frozenUntil) : undefined;
    if (until !== undefined) return { subject: member.id, severity: 'awaited', message: describeFreeze(until) };
    return (record && findingIn(record)) ?? [];
  });
}

/** The rollout as it stands while units of its current wave are yet to get the change. */
function whatIsUnreached(rollout: RolloutRecord, around: Surroundings): RolloutRecord | undefined {
  const { frozenUntil, heldElsewhere } = around;
  const wave = rollout.begunAt.length - 1;
  const current = rollout.members.filter((member) => member.wave === wave);
  const unreached = current.filter((member) => isOwed(member, around));
  const until = unreached.map((member) => freezeOn(member, rollout, frozenUntil)).find(Boolean);
  if (until !== undefined) return waiting(rollout, describeFreeze(until), around);
  if (unreached.some(({ id }) => heldElsewhere(id) === undefined))
    return showing(rollout, 'Progressing', `applying ${describeWave(rollout, wave)}`, around);
  // The rest are left out, but only if some unit has shown how the change does.
  const [held] = unreached;
  if (held && !current.some(({ reached }) => reached))
    return waiting(rollout, `${held.id} is ${heldElsewhere(held.id) ?? ''}`, around);
  const first = current.find((member) => !isLeaving(member));
  const isUntried = first !== undefined && judgedAmong(rollout, around).length === 0;
  return isUntried ? waiting(rollout, `waiting for ${first.id} to be resumed`, around) : undefined;
}

function troubled(rollout: RolloutRecord, findings: readonly Finding[], around: Surroundings): RolloutRecord {
  const { now, instance, mayTimeOut, heldElsewhere } = around;
  const { afterMs } = instance.rollback;
  const wave = describeWave(rollout, rollout.begunAt.length - 1);
  // A large wave takes a while to be written, and that is not its units' fault.
  const isWriting = rollout.members.some(
    (member) => member.wave < rollout.begunAt.length && isOwed(member, around) && !heldElsewhere(member.id),
  );
  const next = {
    ...rollout,
    unhealthy: [...new Set(findings.flatMap(({ subject, isUnknown }) => (isUnknown ? [] : subject)))].sort(),
    unhealthySince: rollout.unhealthySince ?? (isWriting ? undefined : now),
    healthySince: undefined,
    checkedAfter: undefined,
  };
  const spentMs = mayTimeOut ? unhealthyMsOf(next, now) : -1;
  const failures = findings.filter(
    ({ severity }) => severity === 'failed' || (severity === 'retried' && spentMs >= Math.min(afterMs, RETRIES_MS)),
  );
  const causes = findings.filter(({ severity }) => severity !== 'awaited');
  if (failures.length > 0) return showing(next, 'Halted', `${wave} has failed: ${summaryOf(failures)}`, around);
  if (spentMs >= afterMs)
    return showing(
      next,
      'Halted',
      `${wave} is not healthy after ${formatDuration(afterMs)}: ${summaryOf(causes)}`,
      around,
    );
  const state = rollout.state === 'Halted' ? 'Halted' : 'Progressing';
  return showing(next, state, `${wave} is not healthy yet: ${summaryOf(causes)}`, around);
}

function unhealthyMsOf({ unhealthyMs = 0, unhealthySince }: RolloutRecord, now: number): number {
  return unhealthyMs + now - (unhealthySince ?? now);
}

function summaryOf(findings: readonly Finding[]): string {
  const [first] = findings.toSorted((left, right) => left.subject.localeCompare(right.subject, 'en'));
  const others = new Set(findings.map(({ subject }) => subject)).size - 1;
  return `${clip(first?.message ?? '', LONGEST_MESSAGE)}${others > 0 ? ` (and ${others} more)` : ''}`;
}

function describeWave(rollout: RolloutRecord, wave: number): string {
  const units = rollout.members.filter((member) => member.wave === wave).length;
  return `wave ${wave + 1} of ${waveCountOf(rollout)} (${count(units, 'unit')})`;
}

function waiting(rollout: RolloutRecord, message: string, around: Surroundings): RolloutRecord {
  return showing(rollout, 'Waiting', message, around);
}

function showing(
  rollout: RolloutRecord,
  state: RolloutRecord['state'],
  message: string,
  { now }: Surroundings,
): RolloutRecord {
  return { ...rollout, state, message, since: state === rollout.state ? rollout.since : now, soakUntil: undefined };
}

function checkPlaysOf({ rollout }: Instance): string[] {
  return (rollout?.checks ?? []).flatMap((check) => ('play' in check ? check.play : []));
}
