import { Queue } from 'bullmq';
import type { Broker } from './broker.ts';
import { type Line, nameOfLine, type QueueName } from './job.ts';

export type Depth = Record<'waiting' | 'active', number>;

/** The BullMQ queue behind each line, opened when it is first used. */
export class Queues {
  readonly #open = new Map<string, { queue: QueueName; jobs: Queue }>();

  constructor(
    private readonly broker: Broker,
    private readonly instance?: string,
  ) {}

  of(line: Line): Queue {
    const name = nameOfLine({ queue: line.queue, lane: line.lane, instance: this.instance });
    const known = this.#open.get(name);
    if (known) return known.jobs;
    const { bullOptions, redis } = this.broker;
    const jobs = new Queue(name, { ...bullOptions, connection: redis, streams: { events: { maxLen: 100 } } });
    // The broker reports a lost connection.
    jobs.on('error', () => undefined);
    this.#open.set(name, { queue: line.queue, jobs });
    return jobs;
  }

  /** False if a worker holds the job, or Redis is away. */
  remove(line: Line, jobId: string): Promise<boolean> {
    return this.of(line)
      .remove(jobId)
      .then(Boolean, () => false);
  }

  /** Of the queue and its lanes together. */
  async depth(queue: QueueName): Promise<Depth> {
    const depth = { waiting: 0, active: 0 };
    for (const line of this.#open.values()) {
      if (line.queue !== queue) continue;
      const { prioritized = 0, active = 0 } = await line.jobs.getJobCounts('prioritized', 'active');
      depth.waiting += prioritized;
      depth.active += active;
    }
    return depth;
  }

  async close(): Promise<void> {
    await Promise.allSettled(Array.from(this.#open.values(), ({ jobs }) => jobs.close()));
  }
}
