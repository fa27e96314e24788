export const QUEUE_NAMES = ['render', 'check', 'apply', 'run', 'report'] as const;
export type QueueName = (typeof QUEUE_NAMES)[number];

/**
 * Their jobs wait for a cluster. Each instance has these lines for itself, and so slots of its own, which a cluster that
 * hangs can fill at no cost to the others.
 */
export const CLUSTER_QUEUES: readonly QueueName[] = ['apply', 'run'];

/** Where a job waits. A lane has slots of its own in each worker of its queue, so it and the rest cannot starve each other. */
export interface Line {
  queue: QueueName;
  lane?: string;
  /** Set in a service of several instances. See `CLUSTER_QUEUES`. */
  instance?: string;
}

export function nameOfLine({ queue, lane, instance }: Line): string {
  const name = lane ? `${queue}-${lane}` : queue;
  return instance !== undefined && CLUSTER_QUEUES.includes(queue) ? `${name}.${instance}` : name;
}

/** A kind of call. Its input and output are JSON data, and running it twice must do no harm. */
export interface JobType<Input, Output> extends Omit<Line, 'instance'> {
  name: string;
  /** From 1; lower goes first. */
  priority: number;
  /** From the call to its answer, waiting included. */
  timeoutMs: number;
  /** For a job that the cluster does not fence: a worker asks the caller first, so that no copy runs again or late. */
  needsPermit?: true;
  /** Up to this many calls travel as one job. Each still takes a slot of its own, and fails alone. */
  batchSize?: number;
  /** Names the job in Redis, where it is not sealed. */
  describe(input: Input): string;
  /** Never set; it carries the type. */
  readonly output?: Output;
}

export function nameOfJob(type: JobType<unknown, unknown>, inputs: readonly unknown[]): string {
  return `${type.name} ${type.describe(inputs[0])}${inputs.length > 1 ? ` and ${inputs.length - 1} more` : ''}`;
}

export interface RunningJob {
  /** Of the caller, as it was sealed. The line that a job is found in proves nothing. */
  instance: string | undefined;
  /** Throws unless the caller still waits for this very job. One that stalled has been given up, and newer work done. */
  confirm: () => Promise<void>;
}

export interface Handler {
  type: JobType<unknown, unknown>;
  run(input: unknown, job: RunningJob): Promise<unknown>;
}

export function handle<Input, Output>(
  type: JobType<Input, Output>,
  run: (input: Input, job: RunningJob) => Promise<Output>,
): Handler {
  return { type, run };
}
