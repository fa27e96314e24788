import { amendRollouts, blankRecord, requestOfRun, type RolloutRecord, SupersededError } from '@tenantry/apply';
import { redactor, sameJson } from '@tenantry/model';
import { forEachLimited, type Pass, type ReconcilerContext, type Snapshot, type Withheld } from '@tenantry/pipeline';
import { advance, type Surroundings } from './advance.ts';
import { AppliedVersions } from './applied-versions.ts';
import { takeIn, withReached } from './changes/take-in.ts';
import { withoutDeadlock } from './deadlock.ts';
import { baselineOf, observe } from './health/observer.ts';
import { lacksRun } from './health/plays.ts';
import { holdsOf } from './holds.ts';
import { reasonToAwait } from './predecessors.ts';
import { type Reading, Readings } from './readings.ts';
import { type Situation, situationOf } from './situation.ts';

const MOST_CONFLICTS = 3;
const SHORTEST_POLL_MS = 1000;
const LONGEST_POLL_MS = 15_000;

/** Moves one reconciler's rollouts on. All that it remembers can be read again. */
export class Driver {
  readonly #readings: Readings;
  readonly #versions: AppliedVersions;
  /** Of the pass under way. */
  #holds: ReadonlyMap<string, string> = new Map();
  #tip: Snapshot | undefined;
  /** By unit, the values that no message may show. They are known once a sync has ended. */
  #secrets: Map<string, readonly string[]> | undefined;

  constructor({ cluster }: ReconcilerContext) {
    this.#readings = new Readings(() => cluster.client.now());
    this.#versions = new AppliedVersions(this.#readings);
  }

  /** The rollouts are recorded before any unit gets what they let go. */
  async withhold(pass: Pass, tip: Snapshot): Promise<Withheld> {
    const { view, cluster, retries } = pass.engine;
    for (let conflicts = 0; conflicts < MOST_CONFLICTS; conflicts++) {
      const open = view.rollouts;
      const situation = await situationOf(pass.options.instance, tip, view);
      const next = situation ? await this.#step(pass, open, situation) : [];
      if (!sameJson(next, open)) {
        // Someone may have promoted one meanwhile.
        const stored = await amendRollouts(cluster.client, await pass.fencingToken(), (current) =>
          sameJson(current, open) ? next : undefined,
        );
        if (stored) view.instance.observe(stored);
        if (!sameJson(view.rollouts, next)) continue;
      }
      const holds = situation ? holdsOf(next, situation) : new Map<string, string>();
      for (const id of this.#holds.keys()) if (!holds.has(id)) retries.clear(id);
      [this.#holds, this.#tip] = [holds, tip];
      await requestChecks(pass, next);
      return this.#versions.of(holds.keys(), tip, next, (id) => view.records.get(id));
    }
    throw new SupersededError('someone else keeps changing the rollouts');
  }

  /** After the units that may go, so that a canary does not wait for thousands of these writes. */
  async settle(pass: Pass): Promise<void> {
    const { view, cluster } = pass.engine;
    const stale = view.records.values().filter(({ id, waiting }) => waiting !== undefined && !this.#holds.has(id));
    await forEachLimited([...this.#holds.keys(), ...stale.map(({ id }) => id)], pass.limits, async (id) => {
      const [record, waiting] = [view.records.get(id), this.#holds.get(id)];
      if (record?.waiting === waiting) return;
      const team = record ? record.team : this.#tip?.catalog.units.get(id)?.team;
      await pass.noteIfUnchanged(record ?? blankRecord(pass.options.instance.name, id), { waiting, team });
    });
    if (!pass.signal.aborted) this.#secrets = pass.secrets;

    const now = cluster.client.now();
    const hasApplied = [...pass.changes.values()].some((changes) => changes.length > 0);
    for (const rollout of view.rollouts) {
      const at = hasApplied ? now : Math.min(now + pollMsOf(rollout, now), rollout.soakUntil ?? Infinity);
      pass.recheckAt = Math.min(pass.recheckAt, cluster.client.localTimeOf(at));
    }
  }

  async #step(pass: Pass, open: readonly RolloutRecord[], situation: Situation): Promise<readonly RolloutRecord[]> {
    const rollouts = [...(await takeIn(withReached(open, situation), situation))];
    for (const rollout of [...rollouts]) {
      const others = rollouts.filter((other) => other !== rollout);
      const next = await advance(rollout, this.#surroundingsOf(pass, others, situation));
      rollouts.splice(rollouts.indexOf(rollout), 1, ...(next ? [next] : []));
    }
    return withoutDeadlock(rollouts, situation);
  }

  #surroundingsOf(pass: Pass, others: readonly RolloutRecord[], situation: Situation): Surroundings {
    const { instance, tip, now } = situation;
    const secrets = this.#secrets;
    let holds: ReadonlyMap<string, string> | undefined;
    const read = <T>(rollout: RolloutRecord, key: unknown[], work: () => Promise<T>): Reading<T> =>
      this.#readings.of([rollout.commits, rollout.bases, ...key].join(), pollMsOf(rollout, now) / 2, work);
    return {
      ...situation,
      mayTimeOut: secrets !== undefined,
      recordOf: (id) => pass.engine.view.records.get(id),
      heldElsewhere: (id) => (holds ??= holdsOf(others, situation)).get(id),
      async reasonToAwait(name, rollout) {
        const sibling = instance.rollout?.after.find((each) => each.name === name);
        if (!sibling) return undefined;
        const reading = read(rollout, [name, tip.catalog.revision], () => reasonToAwait(sibling, rollout, tip));
        return reading.promptly({ reason: 'whose status branch cannot be read, as the git host does not answer' });
      },
      baselineOf: (rollout, members) => baselineOf(pass, rollout, members),
      async observe(rollout, members, isThorough) {
        const { begunAt, healthySince, checkedAfter } = rollout;
        const key = [begunAt.length, healthySince, isThorough, checkedAfter !== undefined, tip.catalog.revision];
        const findings = await read(rollout, key, () => observe(pass, rollout, members, isThorough)).value;
        if (findings.length === 0) return findings;
        // An admission controller or an operator may quote a value that came from a Secret.
        const hide = secrets && redactor(members.flatMap(({ id }) => secrets.get(id) ?? []));
        return findings.map((each) => ({ ...each, message: hide?.(each.message) ?? `${each.subject} is unhealthy` }));
      },
    };
  }
}

/** Often while things are moving, and seldom in a long soak or freeze. */
function pollMsOf({ since }: RolloutRecord, now: number): number {
  return Math.min(Math.max((now - since) / 10, SHORTEST_POLL_MS), LONGEST_POLL_MS);
}

async function requestChecks(pass: Pass, rollouts: readonly RolloutRecord[]): Promise<void> {
  for (const [id, after] of rollouts.flatMap(({ checkedAfter = {} }) => Object.entries(checkedAfter))) {
    const record = pass.engine.view.records.get(id);
    const request = record && lacksRun(record, after) && requestOfRun(record);
    if (request) await pass.noteIfUnchanged(record, request);
  }
}
