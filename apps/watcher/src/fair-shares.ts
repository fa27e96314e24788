import { withAnySignal } from '@tenantry/model';
import { type Calls, type ForCluster, jobs } from '@tenantry/service';
import type { WatchOutcome, WatchTask } from '@tenantry/watches';

/** Behind the runs that an event has started. */
const ROUTINE_PRIORITY = 30;
/** How long a watch with no run under way waits for a shared slot. */
const PATIENCE_MS = 1000;

interface Run {
  urgent: boolean;
  started: boolean;
  overdue: boolean;
  /** Takes it out of the shared line, for the reserved one. */
  promotion: AbortController;
}

/**
 * Sends watches' runs to the workers. A run cannot be interrupted, so no order of the queue keeps a slow watch from
 * holding every slot. A watch that has none is therefore given a reserved slot, for one run at a time.
 */
export class FairShares {
  /** By unit, oldest first. */
  readonly #runs = new Map<string, Set<Run>>();

  constructor(private readonly caller: Calls) {}

  /** The signal withdraws a run that has not started. */
  async run(task: ForCluster<WatchTask>, signal: AbortSignal, urgent: boolean): Promise<WatchOutcome> {
    const run: Run = { urgent, started: false, overdue: false, promotion: new AbortController() };
    const runs = this.#runs.get(task.unit) ?? new Set();
    this.#runs.set(task.unit, runs.add(run));
    const patience = setTimeout(() => {
      run.overdue = true;
      promoteOne([...runs]);
    }, PATIENCE_MS);
    try {
      return await withAnySignal([signal, run.promotion.signal], (either) =>
        this.caller.call(jobs.watch, task, {
          signal: either,
          onStart: () => (run.started = true),
          ...(!urgent && { priority: ROUTINE_PRIORITY }),
        }),
      );
    } catch (error) {
      if (!run.promotion.signal.aborted || error !== run.promotion.signal.reason) throw error;
      return await this.caller.call(jobs.reservedWatch, task, { signal });
    } finally {
      clearTimeout(patience);
      runs.delete(run);
      if (runs.size === 0) this.#runs.delete(task.unit);
      else promoteOne([...runs]);
    }
  }
}

function promoteOne(runs: readonly Run[]): void {
  if (runs.some(({ started, promotion }) => started || promotion.signal.aborted)) return;
  if (runs.some(({ overdue }) => overdue)) (runs.find(({ urgent }) => urgent) ?? runs[0])?.promotion.abort();
}
