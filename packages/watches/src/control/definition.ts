import { packContent } from '@tenantry/ansible';
import {
  type Environment,
  messageOf,
  redact,
  type Tree,
  type TypeRef,
  type WatchedKind,
  type WatchUnit,
} from '@tenantry/model';
import type { WatchOutcome, WatchTask } from '../run/task.ts';
import { tuningOf } from './tuning.ts';

/** What all runs of one version of an entry share. */
export type Definition = Omit<WatchTask, 'object'>;

interface RunnerOptions {
  /** The controller is stopping. */
  signal: AbortSignal;
  /** The run is no longer wanted: it must not start, though it may finish. Also aborts with `signal`. */
  withdrawn: AbortSignal;
  /** An event has started it. */
  urgent: boolean;
}

/** Runs a task, on a worker or in place. */
export type Runner = (task: WatchTask, options: RunnerOptions) => Promise<WatchOutcome>;

export async function definitionOf(unit: WatchUnit, tree: Tree, env: Environment): Promise<Definition> {
  if (!unit.definition) throw new Error(`${unit.id} has errors, and cannot run`);
  const { spec, content, finalizerContent } = unit.definition;
  return {
    unit: unit.id,
    spec,
    content: await packContent(tree, content),
    finalizerContent: finalizerContent && (await packContent(tree, finalizerContent)),
    verbosity: tuningOf(spec, env).verbosity,
    secrets: [...unit.substituted],
  };
}

/** A run that cannot start has failed like any other. One that was withdrawn has no outcome. */
export async function attempt(run: Runner, task: WatchTask, options: RunnerOptions): Promise<WatchOutcome | undefined> {
  const outcome = await run(task, options).catch((error: unknown): WatchOutcome | undefined =>
    options.withdrawn.aborted ? undefined : { result: 'failed', message: messageOf(error), dependents: [] },
  );
  return outcome && { ...outcome, message: outcome.message && redact(outcome.message, task.secrets) };
}

export function typeOf({ group, version, kind }: WatchedKind): TypeRef {
  return { apiVersion: group ? `${group}/${version}` : version, kind };
}

/** The form that the `operator-sdk/primary-resource` annotation has too. */
export function keyOf({ namespace = '', name }: { namespace?: string; name: string }): string {
  return `${namespace}/${name}`;
}
