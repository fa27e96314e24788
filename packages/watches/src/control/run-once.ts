import { setTimeout as sleep } from 'node:timers/promises';
import { listWithin } from '@tenantry/kube';
import { describeRef, redact, type Tree, UnreachableError, type WatchUnit } from '@tenantry/model';
import type { ControllerOptions, RunReport } from './controller.ts';
import { attempt, definitionOf, typeOf } from './definition.ts';
import { tuningOf } from './tuning.ts';
import { sightingOf } from './watched-objects.ts';

const BUSY_MS = 2000;

type OnceOptions = Pick<ControllerOptions, 'cluster' | 'env' | 'run' | 'onRun'> & { signal: AbortSignal };

/** Runs each object that the watch answers for a single time, and follows nothing. */
export async function runEachOnce(unit: WatchUnit, tree: Tree, options: OnceOptions): Promise<RunReport[]> {
  const { cluster, env, run, onRun, signal } = options;
  const definition = await definitionOf(unit, tree, env);
  const { spec, secrets } = definition;
  const lookup = (await cluster.discovery.current()).lookup(typeOf(spec));
  if (lookup.status !== 'served') {
    const reason = lookup.status === 'unserved' ? lookup.message : 'its API does not answer';
    throw new UnreachableError(redact(`${unit.id} cannot run: ${reason}`, secrets));
  }

  const { resource } = lookup;
  const list = (labelSelector: string): ReturnType<typeof listWithin> =>
    listWithin(cluster.client, resource, spec.namespaces, { labelSelector, metadataOnly: true, signal });
  const selected = await list(spec.selector);
  const all = spec.selector ? await list('') : selected;
  const found = [...selected, ...all.filter(({ metadata }) => metadata.deletionTimestamp)];
  const objects = new Map(found.map((live) => [live.metadata.uid, sightingOf(live, spec)?.object])).values();

  const reports: RunReport[] = [];
  async function takeTurns(): Promise<void> {
    for (const object of objects) {
      if (!object) continue;
      const startedAt = performance.now();
      const runOne = (): ReturnType<typeof attempt> =>
        attempt(run, { ...definition, object }, { signal, withdrawn: signal, urgent: true });
      let outcome = await runOne();
      while (outcome?.result === 'busy') outcome = await sleep(BUSY_MS, undefined, { signal }).then(runOne);
      signal.throwIfAborted();
      if (!outcome) return;
      const name = redact(describeRef({ ...resource, ...object }), secrets);
      const report = { unit: unit.id, object: name, outcome, milliseconds: Math.round(performance.now() - startedAt) };
      reports.push(report);
      onRun(report);
    }
  }
  await Promise.all(Array.from({ length: Math.min(tuningOf(spec, env).concurrency, found.length) }, takeTurns));
  return reports;
}
