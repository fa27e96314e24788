import type { Halt, HookObject, HookRun, HookState, Turn } from '@tenantry/apply';
import {
  backoffMs,
  DEFAULT_HOOK_TIMEOUT_MS,
  formatDuration,
  type Hook,
  objectKey,
  type ObjectRef,
  redact,
  timestampOf,
} from '@tenantry/model';
import { type HookObjects, HookRefusal, type HookStatus } from './hook-objects.ts';
import { describeHook, describeTurn, eventOf, hooksFor, namePrefixOf } from './order.ts';

const POLL_MS = { shortest: 500, longest: 5000, whileStuck: 15_000 };
const RETRY_MS = { first: 60_000, longest: 3_600_000 };

/** A chart's state also has what its hooks go by. */
export type RunnerState = HookState & { namespace?: string; hookTimeoutMs?: number };

/**
 * Runs hooks one at a time and never waits for one. Its whole position is in `state`, which is saved before each
 * hook is created, so whoever comes next goes on from there.
 */
export class HookRunner<State extends RunnerState> {
  /** `hidden` is kept out of what the cluster says of a hook. */
  hidden: readonly string[] = [];

  constructor(
    public state: State,
    private readonly objects: HookObjects,
    readonly save: (state: State) => Promise<void>,
  ) {}

  setRun(run: HookRun | undefined): void {
    this.state = { ...this.state, [run?.phase === 'fail' ? 'syncFail' : 'run']: run };
  }

  /** A hook that is at work is left to end, even if its run is no longer wanted: it may be migrating data. */
  async awaitRunningHook(slot: 'run' | 'syncFail' = 'run'): Promise<Halt | undefined> {
    const run = this.state[slot];
    if (!run?.turn || run.failure) return undefined;
    const { turn } = run;
    const isLate = this.#timeLeft(turn) <= 0;
    if (isLate && !turn.untilHealthy) return undefined;
    const seen = await this.objects.look(turn);
    // One whose pod does not start must not keep out the commit that repairs it.
    return seen.status === 'running' && ((!isLate && !seen.isStuck) || seen.isAtWork)
      ? this.#waiting(run, turn, seen)
      : undefined;
  }

  /** Undefined once every hook of the run's phase has succeeded, up to the first that is not `isDue`. */
  async advance(
    hooks: readonly Hook[],
    { slot = 'run', isDue }: { slot?: 'run' | 'syncFail'; isDue?: (hook: Hook) => boolean } = {},
  ): Promise<Halt | undefined> {
    for (let run = this.state[slot]; run; run = this.state[slot]) {
      const hook = hooksFor(hooks, run)[run.done];
      if (!hook) break;
      if (isDue?.(hook) === false) return undefined;
      try {
        const halt = await this.#step(hook, run);
        if (halt) return halt;
      } catch (error) {
        if (!(error instanceof HookRefusal)) throw error;
        const turn = this.state[slot]?.turn;
        // Each try has a name of its own, and the record would keep them all.
        if (turn && namePrefixOf(hook.object) && (await this.objects.isOutOfReach(turn)))
          this.note(turn.ref, undefined);
        this.setRun({ ...run, turn: undefined, failure: undefined });
        const message = `the ${describeHook(hook, run)} cannot be created: ${redact(error.message, this.hidden)}`;
        return { unitStatus: { state: error.final ? 'Blocked' : 'Failed', message } };
      }
    }
    // As in Helm, not before the phase is over: a later hook may need an earlier one's ServiceAccount.
    if (slot === 'run') await this.#discard((discard) => discard === true);
    return undefined;
  }

  /** Deletes what the run's hooks no longer need, and puts `next` in its place. */
  async endRun(next?: HookRun): Promise<void> {
    await this.#discard(Boolean);
    this.state = { ...this.state, run: next, syncFail: undefined };
  }

  /** The latest first, as in Helm. */
  async deleteObjects(isUnwanted: (entry: HookObject) => boolean): Promise<void> {
    for (const entry of this.state.hookObjects?.filter(isUnwanted).reverse() ?? []) {
      const { discard, ...ref } = entry;
      this.note(ref, (await this.objects.delete(ref)) ? undefined : ref);
    }
  }

  /** Replaces what is recorded of an object. */
  note(ref: ObjectRef, entry: HookObject | undefined): void {
    const others = (this.state.hookObjects ?? []).filter((other) => objectKey(other) !== objectKey(ref));
    const all = entry ? [...others, entry] : others;
    this.state = { ...this.state, hookObjects: all.length > 0 ? all : undefined };
  }

  async #discard(isDue: (discard: HookObject['discard']) => boolean): Promise<void> {
    if (!this.state.hookObjects?.some(({ discard }) => isDue(discard))) return;
    await this.save(this.state);
    await this.deleteObjects(({ discard }) => isDue(discard));
  }

  async #step(hook: Hook, run: HookRun): Promise<Halt | undefined> {
    let { turn } = run;
    let seen: HookStatus = turn ? await this.objects.look(turn) : { status: 'absent' };
    if (run.failure && seen.status !== 'succeeded') {
      if (this.objects.now() < Date.parse(run.failure.retryAt)) return failed(run.failure);
      // The next try has a name of its own, and so would not replace this one.
      if (turn && turn.ref.name !== hook.object.metadata.name) await this.#deleteObjectOf(turn);
      [turn, seen] = [undefined, { status: 'absent' }];
    }
    if (!turn) {
      turn = { ...(await this.objects.turnOf(hook, this.state.namespace ?? 'default')), event: eventOf(hook, run) };
      this.setRun({ ...run, turn, failure: undefined });
      this.note(turn.ref, turn.ref);
      await this.save(this.state);
    }
    if (seen.status === 'absent' && !turn.created) seen = await this.objects.start(hook.object, turn);
    else if (seen.status === 'absent') return this.#fail(run, turn, 'was deleted before it ended');

    if (seen.status === 'succeeded') {
      this.setRun({ ...run, done: run.done + 1, turn: undefined, failure: undefined, failures: undefined });
      const discard = turn.deleteOn.includes('hook-succeeded') && (hook.byHelm || 'after-run');
      this.note(turn.ref, { ...turn.ref, discard: discard || undefined });
      if (turn.ttl !== undefined) await this.save(this.state);
      await this.objects.restoreTtl(turn);
      return undefined;
    }
    if (seen.status === 'failed') {
      const detail = turn.crash ? `${seen.detail.split(': ')[0]}: ${turn.crash}` : seen.detail;
      return this.#fail(run, turn, `failed: ${redact(detail, this.hidden)}`);
    }
    if (this.#timeLeft(turn) <= 0 && !(turn.untilHealthy && seen.status === 'running')) {
      const detail = seen.status === 'running' ? seen.detail : 'the object of its last run is still being deleted';
      const cause = `has not ended after ${formatDuration(this.#timeoutMs)}: ${redact(detail, this.hidden)}`;
      return this.#fail(run, turn, cause);
    }
    return this.#waiting({ ...run, failure: undefined }, { ...turn, created: seen.status === 'running' }, seen);
  }

  async #fail(run: HookRun, turn: Turn, cause: string): Promise<Halt> {
    const failures = run.failures ?? 0;
    const pause = backoffMs(failures, RETRY_MS.first, RETRY_MS.longest);
    const retryAt = timestampOf(this.objects.now() + pause);
    const failure = { message: `the ${describeTurn(run, turn)} ${cause}`, retryAt };
    this.setRun({ ...run, turn, failure, failures: failures + 1 });
    await this.save(this.state);
    await (turn.deleteOn.includes('hook-failed') ? this.#deleteObjectOf(turn) : this.objects.restoreTtl(turn));
    return failed(failure);
  }

  #deleteObjectOf({ ref }: Turn): Promise<void> {
    return this.deleteObjects((entry) => objectKey(entry) === objectKey(ref));
  }

  #waiting(run: HookRun, turn: Turn, seen: HookStatus): Halt {
    const running = seen.status === 'running' ? seen : undefined;
    const crash = running?.crash ? redact(running.crash, this.hidden) : running?.isAtWork ? undefined : turn.crash;
    this.setRun({ ...run, turn: { ...turn, crash } });
    const elapsed = this.objects.now() - Date.parse(turn.since);
    const left = turn.untilHealthy ? Infinity : this.#timeLeft(turn);
    const longest = running?.isStuck ? POLL_MS.whileStuck : POLL_MS.longest;
    const pause = Math.max(POLL_MS.shortest, Math.min(elapsed / 4, longest, left));
    const [subject, cause] = [
      describeTurn(run, turn),
      running?.hasCause ? `: ${redact(running.detail, this.hidden)}` : '',
    ];
    // One that is stuck is left as it is, and so runs as soon as the cause has gone.
    const unitStatus: Halt['unitStatus'] = running?.isStuck
      ? { state: 'Failed', message: `the ${subject} cannot run${cause}` }
      : { state: 'Progressing', message: `waiting for the ${subject}${cause}` };
    return { unitStatus, recheckAt: Math.round(this.objects.now() + pause) };
  }

  get #timeoutMs(): number {
    return this.state.hookTimeoutMs ?? DEFAULT_HOOK_TIMEOUT_MS;
  }

  #timeLeft({ since }: Turn): number {
    return Date.parse(since) + this.#timeoutMs - this.objects.now();
  }
}

function failed({ message, retryAt }: NonNullable<HookRun['failure']>): Halt {
  return { unitStatus: { state: 'Failed', message: `${message}; it runs again from ${retryAt}` } };
}
