export { type Broker, openBroker } from './broker.ts';
export { createCache } from './cache.ts';
export { Caller } from './caller.ts';
export { handle, type Handler, type JobType, QUEUE_NAMES, type QueueName, type RunningJob } from './job.ts';
export { startPrivateRedis } from './private-redis.ts';
export { type QueueService, startWorkers } from './workers.ts';
