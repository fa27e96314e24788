import { type Drift, DRIFT_OUTCOMES, isError, ROLLOUT_STATES, UNIT_STATES } from '@tenantry/model';
import { type Caller, QUEUE_NAMES } from '@tenantry/queue';
import { outlasts } from '@tenantry/service';
import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import { CommitTimer } from './commit-timer.ts';
import type { FinishedPass } from './sync-loop.ts';

const ERROR_SOURCES = ['git', 'repository', 'sync', 'cluster', 'status', 'forge'] as const;
const SYNC_OUTCOMES = ['finished', 'superseded'] as const;
type ErrorSource = (typeof ERROR_SOURCES)[number];

/** Well within the 10 seconds after which Prometheus gives up a scrape. */
const WAIT_FOR_REDIS_MS = 3000;

interface Description {
  name: string;
  help: string;
  labelNames: string[];
  registers: Registry[];
}

interface Depth {
  queue: string;
  state: string;
  count: number;
}

export interface WatcherMetrics {
  polled(): void;
  failed(source: ErrorSource): void;
  drifted(outcome: Drift['outcome']): void;
  /** `at` is by `performance.now()`. */
  tipSeen(commit: string, at: number): void;
  tipHeld(): void;
  passEnded(pass: FinishedPass): void;
}

export function createMetrics(registry: Registry, caller: Caller): WatcherMetrics {
  function about(name: string, help: string, ...labelNames: string[]): Description {
    return { name: `tenantry_${name}`, help, labelNames, registers: [registry] };
  }

  const units = new Gauge(about('units', 'Units, by state.', 'state'));
  const rollouts = new Gauge(about('rollouts', 'Rollouts under way, by state.', 'state'));
  const diagnostics = new Gauge(about('diagnostics', 'Errors and warnings that the last pass found.', 'severity'));
  const polls = new Counter(about('polls_total', 'Times that git was asked for the tip.'));
  const syncs = new Counter(about('syncs_total', 'Passes over the units.', 'outcome'));
  const errors = new Counter(about('errors_total', 'Errors, by where they arose.', 'source'));
  const drift = new Counter(about('drift_total', 'Objects found changed or deleted by others.', 'outcome'));
  const lastSync = new Gauge(about('last_sync_timestamp_seconds', 'When a pass last finished.'));
  const duration = new Histogram({
    ...about('sync_duration_seconds', 'How long finished passes took.'),
    buckets: [0.1, 0.5, 2, 10, 30, 120, 600],
  });
  const commitToApplied = new Histogram({
    ...about('commit_to_applied_seconds', 'From seeing a commit on the branch to the end of the pass that applies it.'),
    buckets: [0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600, 1800],
  });
  const commits = new CommitTimer((seconds) => commitToApplied.observe(seconds));
  new Gauge({
    ...about('queue_jobs', 'Jobs in each queue.', 'queue', 'state'),
    async collect() {
      const depths = await depthsOf(caller);
      // In one step, or a scrape that overlaps this one would take away what this has set.
      this.reset();
      for (const { count, ...labels } of depths) this.set(labels, count);
    },
  });
  for (const source of ERROR_SOURCES) errors.inc({ source }, 0);
  for (const outcome of DRIFT_OUTCOMES) drift.inc({ outcome }, 0);
  for (const outcome of SYNC_OUTCOMES) syncs.inc({ outcome }, 0);

  return {
    polled: () => polls.inc(),
    failed: (source) => errors.inc({ source }),
    drifted: (outcome) => drift.inc({ outcome }),
    tipSeen: (commit, at) => commits.seen(commit, at),
    tipHeld() {
      errors.inc({ source: 'repository' });
      commits.forget();
    },
    passEnded(pass) {
      const { result, superseded, milliseconds } = pass;
      syncs.inc({ outcome: superseded ? 'superseded' : 'finished' });
      commits.passEnded(pass, performance.now());
      if (superseded) return;
      const faults = result.diagnostics.filter(isError).length;
      diagnostics.set({ severity: 'error' }, faults);
      diagnostics.set({ severity: 'warning' }, result.diagnostics.length - faults);
      duration.observe(milliseconds / 1000);
      lastSync.setToCurrentTime();
      for (const state of ROLLOUT_STATES)
        rollouts.set({ state }, result.rollouts?.filter((rollout) => rollout.state === state).length ?? 0);
      for (const state of UNIT_STATES) units.set({ state }, result.units.filter((unit) => unit.state === state).length);
    },
  };
}

/** Those that Redis does not tell in time are left out, so that the other metrics still answer. */
async function depthsOf(caller: Caller): Promise<Depth[]> {
  const depths: Depth[] = [];
  const asking = QUEUE_NAMES.map(async (queue) => {
    const { waiting, active } = await caller.depth(queue);
    depths.push({ queue, state: 'waiting', count: waiting }, { queue, state: 'active', count: active });
  });
  await outlasts(Promise.allSettled(asking), WAIT_FOR_REDIS_MS);
  return depths;
}
