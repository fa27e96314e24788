import type { Problem } from '@tenantry/ansible';
import type { ApplyTask, PlanTask, PruneTask, TaskOutcome, UnitPreview } from '@tenantry/apply';
import type { CheckTask, PlayTask } from '@tenantry/kinds';
import { count, type KubeObject, type Result } from '@tenantry/model';
import type { JobType } from '@tenantry/queue';
import type { RenderJob, RenderReply } from '@tenantry/render';
import type { WatchOutcome, WatchTask } from '@tenantry/watches';

export interface StatusTask {
  repository: string;
  instance: string;
  result: Result;
  /** Why the tip is not being applied. The units' files then stay as they are. */
  held?: string;
  /** Why the tip is not trusted. `result` is then of the last commit that was. */
  refused?: string;
  /** Only these units differ from this commit, and `result` has only their objects. A branch that has moved is left. */
  since?: { commit: string; units: string[] };
}

/** Every job that touches a cluster names it, by `readClusterId`. */
export type ForCluster<Task> = Task & { clusterId: string };

const MINUTE = 60_000;

const usual = {
  render: jobType<{ revision: string; batch: RenderJob }, RenderReply[]>({
    name: 'render',
    queue: 'render',
    priority: 10,
    timeoutMs: 15 * MINUTE,
    describe: ({ revision, batch: { items } }) =>
      `${short(revision)} ${items.at(0)?.unit ?? ''}${items.length > 1 ? ` and ${items.length - 1} more` : ''}`,
  }),
  apply: jobType<ForCluster<ApplyTask>, TaskOutcome>({
    name: 'apply',
    queue: 'apply',
    batchSize: 8,
    priority: 10,
    timeoutMs: 15 * MINUTE,
    describe: ({ revision, unit }) => `${short(revision)} ${unit}`,
  }),
  prune: jobType<ForCluster<PruneTask>, TaskOutcome>({
    name: 'prune',
    queue: 'apply',
    priority: 20,
    timeoutMs: 15 * MINUTE,
    describe: ({ revision, unit }) => `${short(revision)} ${unit}`,
  }),
  plan: jobType<ForCluster<PlanTask>, UnitPreview>({
    name: 'plan',
    queue: 'apply',
    batchSize: 8,
    priority: 50,
    timeoutMs: 15 * MINUTE,
    describe: ({ unit }) => unit,
  }),
  dryRunPods: jobType<ForCluster<{ pods: KubeObject[] }>, (string | null)[]>({
    name: 'dry-run-pods',
    queue: 'apply',
    priority: 10,
    timeoutMs: MINUTE,
    describe: ({ pods }) => count(pods.length, 'pod'),
  }),
  check: jobType<CheckTask, Problem[]>({
    name: 'check',
    queue: 'check',
    priority: 10,
    timeoutMs: 60 * MINUTE,
    describe: ({ unit }) => unit,
  }),
  play: jobType<ForCluster<PlayTask>, unknown>({
    name: 'play',
    queue: 'run',
    priority: 10,
    // A play has a time-out of its own, and its claim in the record tells when a worker has died.
    timeoutMs: Infinity,
    describe: ({ revision, unit }) => `${short(revision)} ${unit}`,
  }),
  watch: jobType<ForCluster<WatchTask>, WatchOutcome>({
    name: 'watch',
    queue: 'run',
    lane: 'watches',
    needsPermit: true,
    priority: 10,
    // A run has a time-out of its own, and may wait behind any number of others.
    timeoutMs: Infinity,
    describe: ({ unit, object }) => `${unit} ${object.uid}`,
  }),
  status: jobType<StatusTask, { commit: string | undefined }>({
    name: 'status',
    queue: 'report',
    needsPermit: true,
    priority: 10,
    timeoutMs: 10 * MINUTE,
    describe: ({ result, instance }) => `${short(result.revision)} ${instance}`,
  }),
};

/** Every call that the watcher makes to a worker. */
export const jobs = {
  ...usual,
  // Those of a large preview.
  bulkRender: jobType({ ...usual.render, lane: 'bulk' }),
  bulkPlan: jobType({ ...usual.plan, lane: 'bulk' }),
  // The one run of a watch that gets no slot, as others hold them all.
  reservedWatch: jobType({ ...usual.watch, lane: 'watches-reserved' }),
};

function jobType<Input, Output>(type: JobType<Input, Output>): JobType<Input, Output> {
  return type;
}

function short(revision: string): string {
  return revision.slice(0, 12);
}
