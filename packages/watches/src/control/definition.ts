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

/** Runs a task, on a worker or in place. An `urgent` one was started by an event. */
export type Runner = (task: WatchTask, options: { signal: AbortSignal; urgent: boolean }) => Promise<WatchOutcome>;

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

/** A run that cannot start has failed like any other. */
export async function attempt(run: Runner, ...[task, options]: Parameters<Runner>): Promise<WatchOutcome> {
  const outcome = await run(task, options).catch((error: unknown): WatchOutcome => ({
    result: 'failed',
    message: messageOf(error),
    dependents: [],
  }));
  return { ...outcome, message: outcome.message && redact(outcome.message, task.secrets) };
}

export function typeOf({ group, version, kind }: WatchedKind): TypeRef {
  return { apiVersion: group ? `${group}/${version}` : version, kind };
}

/** The form that the `operator-sdk/primary-resource` annotation has too. */
export function keyOf({ namespace = '', name }: { namespace?: string; name: string }): string {
  return `${namespace}/${name}`;
}
