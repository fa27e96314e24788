import type { Broker } from './broker.ts';
import { QUEUE_NAMES, type QueueName } from './job.ts';
import { isPresentWithOtherKey, whoIsPresent } from './presence.ts';

/** The queues that have no worker. */
export class UnservedQueues {
  readonly #since = new Map<QueueName, number>();

  constructor(private readonly broker: Broker) {}

  /** Looks again, and gives those that have had none for longer than a call waits. */
  async check({ afterOutage }: { afterOutage: boolean }): Promise<QueueName[]> {
    const served = await whoIsPresent(this.broker, QUEUE_NAMES);
    // The workers need time to reconnect as well.
    if (afterOutage) this.#since.clear();
    const now = Date.now();
    for (const queue of QUEUE_NAMES) {
      if (served.includes(queue)) this.#since.delete(queue);
      else if (!this.#since.has(queue)) this.#since.set(queue, now);
    }
    return [...this.#since].flatMap(([queue, since]) => (now - since >= this.broker.timing.patienceMs ? queue : []));
  }

  problems(needed: readonly QueueName[]): string[] {
    return needed.filter((queue) => this.#since.has(queue)).map(noWorkerOn);
  }

  /** The problem with its remedy, which takes a scan of Redis to find. */
  async explain(queue: QueueName): Promise<string> {
    const advice = (await isPresentWithOtherKey(this.broker, queue))
      ? 'the one on this Redis has a different TENANTRY_SEAL_KEY'
      : `start one with: tenantry worker --queues ${queue}`;
    return `${noWorkerOn(queue)}; ${advice}`;
  }
}

function noWorkerOn(queue: QueueName): string {
  return `no worker serves the ${queue} queue`;
}
