import type { RunOptions } from '@tenantry/ansible';
import { acquireLease } from '@tenantry/kube';
import { type KubeObject, messageOf, redact, type WatchSpec, withAnySignal } from '@tenantry/model';
import { checkpointOf, inputsOf, outcomeIfUnchanged } from './checkpoint.ts';
import { ObjectRun } from './object-run.ts';
import { Subject } from './subject.ts';
import { leaseNameOf, type RunDependencies, type WatchOutcome, type WatchTask } from './task.ts';

/** Runs a watch once for one object, as the object is now. It rejects only when the signal aborts. */
export async function runWatch(
  deps: RunDependencies,
  task: WatchTask,
  options: RunOptions = {},
): Promise<WatchOutcome> {
  const { cluster } = deps;
  options.signal?.throwIfAborted();
  try {
    // If this fails, the run does too, and tells the object why.
    const inputs = task.checkpoint && (await inputsOf(deps, task).catch(() => undefined));
    const unchanged = inputs && task.checkpoint === 'use' && (await outcomeIfUnchanged(cluster, task, inputs));
    if (unchanged) return unchanged;

    const lease = await acquireLease(cluster, leaseNameOf(task));
    if (!lease) return { result: 'busy', dependents: [] };
    let checkpoint: ReturnType<typeof checkpointOf>;
    try {
      const subject = await Subject.of(cluster, task.spec, task.object);
      const object = subject && (await readIfDue(subject, task.spec));
      if (!object) return { result: 'gone', dependents: [] };
      return await withAnySignal([lease.lost, options.signal], async (signal) => {
        const run = new ObjectRun(deps, task, subject, object, { signal, onLine: options.onLine });
        const outcome = await run.perform();
        const versions = outcome.result === 'succeeded' && (await run.versions());
        if (inputs && versions) checkpoint = checkpointOf(cluster, task, { inputs, versions, outcome });
        return outcome;
      });
    } finally {
      await lease.release(checkpoint);
    }
  } catch (error) {
    options.signal?.throwIfAborted();
    return { result: 'failed', message: redact(messageOf(error), task.secrets), dependents: [] };
  }
}

/** An object that waits for our finalizer is due even if it has left the selector, or it could never be deleted. */
async function readIfDue(subject: Subject, { selector, finalizer }: WatchSpec): Promise<KubeObject | undefined> {
  let object = await subject.read();
  if (object && !object.metadata.deletionTimestamp) {
    if (!(await subject.matches(selector))) return undefined;
    if (finalizer && !object.metadata.finalizers?.includes(finalizer.name)) {
      object = await subject.addFinalizer(finalizer.name);
    }
  }
  if (!object?.metadata.deletionTimestamp) return object;
  return finalizer && object.metadata.finalizers?.includes(finalizer.name) ? object : undefined;
}
