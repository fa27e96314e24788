import { WatchHost } from '@tenantry/kinds';
import type { Cluster } from '@tenantry/kube';
import { messageOf } from '@tenantry/model';
import type { Snapshot } from '@tenantry/pipeline';
import type { Calls, ServiceContext } from '@tenantry/service';
import { Controllers } from '@tenantry/watches';
import { Counter } from 'prom-client';
import { FairShares } from './fair-shares.ts';
import { OperatorMetrics } from './operator-metrics.ts';

const REMEMBER_MS = 60_000;

interface WatchHostOptions {
  cluster: Cluster;
  clusterId: string;
  caller: Calls;
  snapshotAt: (revision: string) => Promise<Snapshot>;
  onChange: () => void;
}

/** The service's controllers. They decide here when an object runs, and a worker runs it. */
export function createWatchHost({ env, log, metrics, onStop }: ServiceContext, options: WatchHostOptions): WatchHost {
  const { cluster, clusterId, caller, onChange } = options;
  const runs = new Counter({
    name: 'tenantry_watch_runs_total',
    help: 'Runs of watches, by how they ended.',
    labelNames: ['unit', 'result'],
    registers: [metrics],
  });
  const operatorMetrics = new OperatorMetrics(metrics);
  const shares = new FairShares(caller);
  const controllers = new Controllers({
    cluster,
    env,
    onChange,
    checkpoints: true,
    run: (task, { withdrawn, urgent }) => shares.run({ ...task, clusterId }, withdrawn, urgent),
    onRun({ unit, object, outcome: { result, message, metrics: changes = [] }, milliseconds }) {
      runs.inc({ unit, result });
      // Prometheus sees no increase in a series' first value.
      runs.inc({ unit, result: 'failed' }, 0);
      for (const change of changes) {
        try {
          operatorMetrics.change(change);
        } catch (error) {
          log.warn({ unit, object, error: messageOf(error) }, 'cannot serve a metric of a watch');
        }
      }
      if (result === 'unchanged') return;
      log[result === 'failed' ? 'warn' : 'info']({ unit, object, result, error: message, milliseconds }, 'watch ran');
    },
    onError: (unit, error) => log.warn({ unit, error }, 'cannot follow the cluster'),
  });
  // Runs under way are for the workers to finish.
  onStop(() => void controllers.close());

  // Every pass asks again for a controller that it could not bring back.
  const asked = new Map<string, Promise<Snapshot | undefined>>();
  function snapshotAt(revision: string): Promise<Snapshot | undefined> {
    const known = asked.get(revision);
    if (known) return known;
    const reading = options.snapshotAt(revision).catch((error: unknown) => {
      log.warn(
        { revision, error: messageOf(error) },
        'cannot read the last good version of a watch, so it does not run',
      );
      return undefined;
    });
    asked.set(revision, reading);
    setTimeout(() => asked.delete(revision), REMEMBER_MS).unref();
    return reading;
  }
  return new WatchHost(controllers, snapshotAt);
}
