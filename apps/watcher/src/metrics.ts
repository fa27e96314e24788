import { type Drift, DRIFT_OUTCOMES, type Result, UNIT_STATES } from '@tenantry/model';
import { type Caller, QUEUE_NAMES } from '@tenantry/queue';
import { Counter, Gauge, Histogram, type Registry } from 'prom-client';

const ERROR_SOURCES = ['git', 'repository', 'sync', 'cluster', 'status', 'forge'] as const;
const SYNC_OUTCOMES = ['finished', 'superseded'] as const;
type ErrorSource = (typeof ERROR_SOURCES)[number];

interface Description {
  name: string;
  help: string;
  labelNames: string[];
  registers: Registry[];
}

export interface WatcherMetrics {
  polled(): void;
  failed(source: ErrorSource): void;
  drifted(outcome: Drift['outcome']): void;
  synced(outcome: (typeof SYNC_OUTCOMES)[number], result: Result, milliseconds: number): void;
}

export function createMetrics(registry: Registry, caller: Caller): WatcherMetrics {
  function about(name: string, help: string, ...labelNames: string[]): Description {
    return { name: `tenantry_${name}`, help, labelNames, registers: [registry] };
  }

  const units = new Gauge(about('units', 'Units, by state.', 'state'));
  const polls = new Counter(about('polls_total', 'Times that git was asked for the tip.'));
  const syncs = new Counter(about('syncs_total', 'Passes over the units.', 'outcome'));
  const errors = new Counter(about('errors_total', 'Errors, by where they arose.', 'source'));
  const drift = new Counter(about('drift_total', 'Objects found changed or deleted by others.', 'outcome'));
  const lastSync = new Gauge(about('last_sync_timestamp_seconds', 'When a pass last finished.'));
  const duration = new Histogram({
    ...about('sync_duration_seconds', 'How long finished passes took.'),
    buckets: [0.1, 0.5, 2, 10, 30, 120, 600],
  });
  new Gauge({
    ...about('queue_jobs', 'Jobs in each queue.', 'queue', 'state'),
    async collect() {
      // While Redis is away the depths are left out, and the other metrics still answer.
      this.reset();
      await Promise.allSettled(
        QUEUE_NAMES.map(async (queue) => {
          for (const [state, count] of Object.entries(await caller.depth(queue))) this.set({ queue, state }, count);
        }),
      );
    },
  });
  for (const source of ERROR_SOURCES) errors.inc({ source }, 0);
  for (const outcome of DRIFT_OUTCOMES) drift.inc({ outcome }, 0);
  for (const outcome of SYNC_OUTCOMES) syncs.inc({ outcome }, 0);

  return {
    polled: () => polls.inc(),
    failed: (source) => errors.inc({ source }),
    drifted: (outcome) => drift.inc({ outcome }),
    synced(outcome, result, milliseconds) {
      syncs.inc({ outcome });
      if (outcome !== 'finished') return;
      duration.observe(milliseconds / 1000);
      lastSync.setToCurrentTime();
      for (const state of UNIT_STATES) units.set({ state }, result.units.filter((unit) => unit.state === state).length);
    },
  };
}
