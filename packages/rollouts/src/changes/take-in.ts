import type { RolloutMember, RolloutRecord } from '@tenantry/apply';
import type { Catalog, Instance, Unit } from '@tenantry/model';
import type { Snapshot } from '@tenantry/pipeline';
import type { FrozenUntil } from '../freeze.ts';
import { isAwaited, predecessorsSharing } from './sharing.ts';
import type { Change } from './trace.ts';
import { ABSENT, isLeaving, versionOf } from './versions.ts';
import { wavesOf } from './waves.ts';

export interface Intake {
  instance: Instance;
  tip: Snapshot;
  /** By unit, the version that its record has. */
  recorded: ReadonlyMap<string, string>;
  /** Units that have left the repository or cannot be read, and that the cluster still has. */
  lingering: ReadonlySet<string>;
  /** No removal has touched its objects, as when its file is only unreadable. */
  isIntact: (id: string) => boolean;
  /** Its team's repository cannot be had, so nothing is known of its version. */
  isUnknown: (id: string) => boolean;
  /** Splits the way from these versions to the tip into changes, oldest first. */
  trace: (known: ReadonlyMap<string, string>) => Promise<Change[]>;
  frozenUntil: FrozenUntil;
  now: number;
}

/** What a unit's new version is to the rollouts that it is part of. */
type Purpose = 'fix' | 'revert';

/** Notes which units have got their change. The records alone say so, and a later commit can replace them. */
export function withReached(
  rollouts: readonly RolloutRecord[],
  { recorded, lingering }: Pick<Intake, 'recorded' | 'lingering'>,
): RolloutRecord[] {
  const isNews = ({ id, to, reached, behind }: RolloutMember): boolean =>
    (behind === undefined ? !reached : !lingering.has(id)) && (recorded.get(id) ?? ABSENT) === to;
  return rollouts.flatMap((rollout) => {
    if (!rollout.members.some(isNews)) return rollout;
    const { state, healthySince, unhealthy, begunAt } = rollout;
    const members = rollout.members.flatMap((member) => {
      if (!isNews(member)) return member;
      if (isLeaving(member)) return [];
      const hasPassed = member.wave < begunAt.length - 1 && unhealthy.length === 0;
      const wasHealthy = state !== 'Halted' && (healthySince !== undefined || hasPassed);
      return { ...member, reached: true, behind: undefined, edited: (member.reached && wasHealthy) || undefined };
    });
    return members.length > 0 ? { ...rollout, members } : [];
  });
}

/** Brings the rollouts in line with the tip: ends what it takes back, and begins one for each new change that needs it. */
export async function takeIn(open: readonly RolloutRecord[], intake: Intake): Promise<readonly RolloutRecord[]> {
  const { tip, recorded } = intake;
  const wanted = (id: string): string => versionOf(tip.catalog.units.get(id));
  const known = new Map(recorded);
  for (const { id, to } of open.flatMap(({ members }) => members)) known.set(id, to);
  // A `Source` has no objects, and its state must follow its repository at once.
  const definitions = new Set(Array.from(tip.catalog.sources.values(), ({ id }) => id));
  const changed = [...new Set([...known.keys(), ...tip.catalog.units.keys()])].filter(
    (id) => wanted(id) !== (known.get(id) ?? ABSENT) && !definitions.has(id) && !intake.isUnknown(id),
  );
  if (changed.length === 0) return open;

  const { rollouts: updated, purposes } = updateMembers(open, new Set(changed), intake);
  const due = changed.filter((id) => wanted(id) !== (recorded.get(id) ?? ABSENT));
  const changes = due.length > 0 ? await intake.trace(new Map(due.map((id) => [id, known.get(id) ?? ABSENT]))) : [];
  let rollouts = updated;
  for (const change of changes) {
    const ids = new Set(change.ids);
    const rollout = await rolloutOf(change, purposes, intake);
    if (!rollout) continue;
    const replaced = rollouts.filter(
      ({ members, source }) => source === change.source && members.every(({ id }) => ids.has(id)),
    );
    rollouts = [...rollouts.filter((each) => !replaced.includes(each)), takingOver(rollout, replaced)];
  }
  return rollouts;
}

/** Drops each unit from the rollouts whose change it no longer has, and gives the others their new version. */
function updateMembers(
  open: readonly RolloutRecord[],
  changed: ReadonlySet<string>,
  { tip: { catalog: tip }, isIntact }: Intake,
): { rollouts: RolloutRecord[]; purposes: Map<string, Purpose> } {
  const purposes = new Map<string, Purpose>();
  const back = new Set<string>();
  for (const { state, members } of open) {
    for (const { id, from, to, reached } of members.filter(({ id }) => changed.has(id))) {
      // Its return mends nothing in the cluster, and so is no reason to jump another change's wave.
      if (to === ABSENT && isIntact(id)) continue;
      if (from.includes(versionOf(tip.units.get(id)))) back.add(id);
      if (reached && state === 'Halted' && back.has(id)) purposes.set(id, 'revert');
      else if (reached && (state === 'Halted' || back.has(id)) && !purposes.has(id)) purposes.set(id, 'fix');
    }
  }
  // A unit that goes back to before one change is back to before all later ones too.
  const undone = new Set<string>();
  const rollouts = open.map((rollout) => {
    const isHalted = rollout.state === 'Halted';
    const members = rollout.members.flatMap((member): RolloutMember[] => {
      const { id, from } = member;
      if (!changed.has(id)) return [member];
      const to = versionOf(tip.units.get(id));
      if (from[0] === to) undone.add(id);
      if (undone.has(id)) return [];
      // A fix waits for no other change's wave, though it takes no halted change further.
      const early = !member.reached && purposes.has(id) && !isHalted && { reached: true, baselined: true };
      const behind = member.behind ?? member.to;
      return [{ ...member, ...early, to, behind: behind === to ? undefined : behind }];
    });
    if (members.some(({ id, baselined }) => baselined && purposes.has(id)) && !isHalted) {
      const ignored = open.flatMap(({ state, ignored }) => (state === 'Halted' ? ignored : []));
      return { ...rollout, members, ignoredBefore: [...new Set([...(rollout.ignoredBefore ?? []), ...ignored])] };
    }
    if (!isHalted || !rollout.members.some(({ id, reached }) => reached && changed.has(id)))
      return { ...rollout, members };
    // What it has passed or failed was for the version before the fix.
    const next = withCanary(members, rollout.begunAt.length, tip);
    return { ...rollout, members: next, checkedAfter: undefined, healthySince: undefined };
  });
  return { rollouts: rollouts.filter(({ members }) => members.length > 0), purposes };
}

/** A fix that only the halted units get says little of the change itself, so one more unit tries it before the rest. */
function withCanary(members: RolloutMember[], next: number, { units }: Catalog): RolloutMember[] {
  const wave = members.filter((member) => member.wave === next);
  const canary = wave.find(({ id }) => !wave.some((other) => units.get(id)?.dependsOn.includes(other.id)));
  if (wave.length < 2 || !canary) return members;
  return members.map((each) => (each.wave < next || each === canary ? each : { ...each, wave: each.wave + 1 }));
}

/** Undefined for a change that goes at once, and that nobody waits for. */
async function rolloutOf(
  change: Change,
  purposes: ReadonlyMap<string, Purpose>,
  { instance, tip, recorded, lingering, frozenUntil, now }: Intake,
): Promise<RolloutRecord | undefined> {
  const { snapshot, base, ids, source } = change;
  const settings = source === undefined ? instance.rollout : undefined;
  const isNew = (id: string): boolean =>
    (recorded.get(id) ?? ABSENT) === ABSENT && !lingering.has(id) && !purposes.has(id);
  const urgent = ids.filter((id) => purposes.has(id));
  const ordinary = ids.filter((id) => !purposes.has(id) && !isNew(id));
  const after = ordinary.length > 0 ? await predecessorsSharing(change, settings?.after ?? []) : [];
  const isNeeded =
    (settings !== undefined && ordinary.length + urgent.length > 1) ||
    after.length > 0 ||
    ids.some((id) => frozenUntil(id) !== undefined) ||
    (await isAwaited(change, settings?.followers ?? []));
  if (!isNeeded) return undefined;

  const unitOf = (id: string): Pick<Unit, 'id' | 'labels' | 'dependsOn'> =>
    tip.catalog.units.get(id) ?? { id, labels: base?.catalog.units.get(id)?.labels ?? {}, dependsOn: [] };
  const later = wavesOf(ordinary.map(unitOf), settings?.waves ?? [], ids.filter(isNew).map(unitOf));
  const waiting = new Set(ordinary);
  const needsWaiting = (id: string): boolean => unitOf(id).dependsOn.some((other) => waiting.has(other));
  const members = (urgent.length > 0 ? [urgent, ...later] : later).flatMap((wave, index) =>
    wave.map((id): RolloutMember => {
      const atOnce = purposes.get(id) ?? (isNew(id) && !needsWaiting(id) ? 'new' : undefined);
      return { id, wave: index, from: [recorded.get(id) ?? ABSENT], to: versionOf(tip.catalog.units.get(id)), atOnce };
    }),
  );
  return {
    commits: [(snapshot.catalog.sources.get(source ?? '')?.tree ?? snapshot.catalog).revision],
    bases: base ? [base.catalog.revision] : [],
    untraced: (base ?? source) ? undefined : true,
    source,
    after,
    members,
    begunAt: [],
    state: 'Waiting',
    message: '',
    since: now,
    ignored: [],
    unhealthy: [],
    admitted: [],
  };
}

/** Its units get those changes along with its own, so it inherits what they wait for and are judged by. */
function takingOver(rollout: RolloutRecord, replaced: readonly RolloutRecord[]): RolloutRecord {
  const all = [...replaced, rollout];
  const unionOf = (pick: (each: RolloutRecord) => readonly string[]): string[] => [...new Set(all.flatMap(pick))];
  const ignored = unionOf(({ ignored, ignoredBefore = [] }) => [...ignoredBefore, ...ignored]);
  const counted = new Set(unionOf(({ unhealthy }) => unhealthy));
  const earlier = new Map<string, RolloutMember[]>();
  for (const member of replaced.flatMap(({ members }) => members))
    earlier.set(member.id, [...(earlier.get(member.id) ?? []), member]);
  return {
    ...rollout,
    commits: unionOf(({ commits }) => commits),
    bases: unionOf(({ bases }) => bases),
    untraced: all.some(({ untraced }) => untraced) || undefined,
    after: unionOf(({ after }) => after),
    ignoredBefore: ignored.filter((subject) => !counted.has(subject)),
    admitted: unionOf(({ admitted }) => admitted),
    members: rollout.members.map((member) => {
      const own = [...(earlier.get(member.id) ?? []), member];
      const baselined = own.some((each) => each.baselined ?? each.reached) || undefined;
      return { ...member, from: [...new Set(own.flatMap(({ from }) => from))], baselined };
    }),
  };
}
