import { didYouMean, UsageError } from '@tenantry/model';
import { QUEUE_NAMES, type QueueName } from '@tenantry/queue';

/** The value of `--queues`. Without one, all. */
export function parseQueues(text: string | undefined): QueueName[] {
  if (text === undefined) return [...QUEUE_NAMES];
  const queues = text.split(',').map((written) => {
    const name = written.trim();
    const queue = QUEUE_NAMES.find((known) => known === name);
    if (queue) return queue;
    const advice = didYouMean(name, QUEUE_NAMES) || `; the queues are ${QUEUE_NAMES.join(', ')}`;
    throw new UsageError(`there is no queue "${name}"${advice}`);
  });
  return [...new Set(queues)];
}
