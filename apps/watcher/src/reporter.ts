import { commitOfRollout, describeDrift, type Result } from '@tenantry/model';
import type { Logger } from '@tenantry/report';
import { type Calls, jobs, LoggedBackoff, type StatusTask } from '@tenantry/service';
import { ChangeLog } from './change-log.ts';
import type { WatcherMetrics } from './metrics.ts';
import { digestOfStatus, StatusBranch } from './status-branch.ts';
import { type Offer, StatusPublisher } from './status-publisher.ts';
import type { FinishedPass } from './sync-loop.ts';

const STATUS_GAP_MS = 10_000;
/** The one reason not to be ready that is no fault. */
export const FIRST_SYNC_UNFINISHED = 'the first sync has not finished';

interface ReporterOptions extends Pick<StatusTask, 'repository' | 'instance'> {
  caller: Calls;
  log: Logger;
  metrics: WatcherMetrics;
}

/** Tells the log, the metrics and the status branch what has happened. */
export class Reporter {
  readonly #changes: ChangeLog;
  readonly #backoff: LoggedBackoff;
  readonly #publisher: StatusPublisher<StatusTask>;
  #latest: Result | undefined;
  #held: string | undefined;
  #refused: string | undefined;
  #offered: StatusTask | undefined;

  constructor(private readonly options: ReporterOptions) {
    const { caller, log, metrics } = options;
    this.#changes = new ChangeLog(log);
    this.#backoff = new LoggedBackoff('push the status', log, () => metrics.failed('status'));
    const branch = new StatusBranch(async (task) => (await caller.call(jobs.status, task)).commit);
    this.#publisher = new StatusPublisher({
      gapMs: STATUS_GAP_MS,
      backoff: this.#backoff,
      digest: digestOfStatus,
      async push(task) {
        const commit = await branch.push(task);
        if (commit) log.info({ commit, revision: task.result.revision }, 'status pushed');
      },
    });
  }

  passEnded(pass: FinishedPass): void {
    const { result, departed, drift, superseded, first, verified, milliseconds } = pass;
    const { repository, instance, log, metrics } = this.options;
    metrics.passEnded(pass);
    for (const { unit, drift: found } of drift) {
      metrics.drifted(found.outcome);
      log.warn({ unit, outcome: found.outcome, change: describeDrift(found) }, 'drift');
    }
    this.#changes.departed(departed, result.revision);
    if (superseded) {
      this.#changes.interrupted(result);
      return;
    }

    // Good news does not wait: the branch would go on showing a fault that is over.
    const hasRecovered = isAllReady(result) && !isAllReady(this.#latest);
    // Nor does a rollout's next step, which another instance may be waiting for.
    const steps = changedSteps(this.#latest, result);
    for (const { commit, state, message } of steps)
      log[state === 'Halted' ? 'warn' : 'info']({ commit, state, message }, 'rollout');
    const urgent = first || hasRecovered || steps.length > 0;
    [this.#latest, this.#held] = [result, undefined];
    this.#changes.finished(result);
    const changed = result.units.filter((unit) => unit.changes.length > 0).length;
    const fields = { revision: result.revision, units: result.units.length, changed, milliseconds };
    log[first || changed > 0 ? 'info' : 'debug'](fields, 'synced');
    this.#offer({ repository, instance, result }, { urgent, verify: verified });
  }

  tipHeld(revision: string, reason: string): void {
    const { repository, instance, log, metrics } = this.options;
    this.#held = `nothing is applied or deleted: ${reason}`;
    metrics.tipHeld();
    log.error({ revision, reason }, 'nothing is applied or deleted');
    const result = { revision, units: this.#latest?.units ?? [], diagnostics: [] };
    this.#offer({ repository, instance, result, held: reason }, { urgent: true, verify: false });
  }

  /** Undefined once the tip is trusted again. */
  tipRefused(reason: string | undefined): void {
    if (reason === this.#refused) return;
    this.#refused = reason;
    if (this.#offered) this.#offer(this.#offered, { urgent: true, verify: false });
  }

  problems(): string[] {
    const problem = this.#held ?? (this.#latest ? undefined : FIRST_SYNC_UNFINISHED);
    return problem ? [problem] : [];
  }

  /** The cluster is kept in order despite these, so they leave the service ready. */
  warnings(): string[] {
    const isNews = this.#refused !== undefined && this.#held === undefined;
    return [...(isNews ? [`the latest commit is not applied: ${this.#refused}`] : []), ...this.#backoff.problems()];
  }

  #offer(task: StatusTask, offer: Offer): void {
    this.#offered = task;
    this.#publisher.offer({ ...task, refused: task.held === this.#refused ? undefined : this.#refused }, offer);
  }

  stop(): Promise<void> {
    return this.#publisher.stop();
  }
}

function isAllReady(result: Result | undefined): boolean {
  return result?.units.every(({ state }) => state === 'Ready') ?? false;
}

/** The rollouts that have begun, ended, or come to another wave or state. */
function changedSteps(before: Result | undefined, after: Result): { commit: string; state: string; message: string }[] {
  const [earlier, later] = [before, after].map(
    (result) => new Map(result?.rollouts?.map((rollout) => [commitOfRollout(rollout), rollout])),
  );
  return [...new Set([...(earlier?.keys() ?? []), ...(later?.keys() ?? [])])].flatMap((commit) => {
    const [old, next] = [earlier?.get(commit), later?.get(commit)];
    if (old?.state === next?.state && old?.begun === next?.begun) return [];
    return { commit, state: next?.state ?? 'Ended', message: next?.message ?? '' };
  });
}
