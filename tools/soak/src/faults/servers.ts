import assert from 'node:assert';
import { patiently } from '../patience.ts';
import { type Fault, holdApply, logged, withRedis } from './fault.ts';

export const redisStopped: Fault = {
  name: 'Redis stopped',
  needs: ['redis'],
  async strike(scene) {
    const { redis, members, history } = scene.world;
    const { release } = await holdApply(scene);
    const since = new Date();
    await redis.halt();
    await release();
    await logged(members, since, 'lost the connection to Redis');
    await history.changeBait(scene.bait);
    await scene.linger();
    await redis.resume();
  },
};

export const redisEmptied: Fault = {
  name: 'Redis emptied',
  needs: ['redis'],
  async strike(scene) {
    const { release } = await holdApply(scene);
    // In one transaction, so that what is listed is what is lost.
    const replies = await withRedis(scene.world, (redis) => redis.multi().keys('tenantry:*:apply:*').flushall().exec());
    assert.notDeepEqual(replies?.[0]?.[1] ?? [], [], 'Redis held no queue');
    await release();
  },
};

export const apiServerRestarted: Fault = {
  name: 'API server restarted',
  needs: ['api'],
  async strike(scene) {
    const { cluster } = scene.world;
    const startTime = async (): Promise<string | undefined> =>
      /^process_start_time_seconds (.+)$/m.exec((await cluster.request('GET', '/metrics')).text)?.[1];
    const before = await startTime();
    const { release } = await holdApply(scene);
    // The kill is sent at once, so the writes never reach the old server.
    await Promise.all([cluster.restartApiServer(), release()]);
    assert.notEqual(await startTime(), before, 'the API server is the same process');
  },
};

/** More than one request's retries, so that some caller sees the error. */
const REFUSALS = 6;

export const apiServerOverloaded: Fault = {
  name: 'API server answers 429 and 503',
  needs: ['api'],
  async strike(scene) {
    const { worker, release } = await holdApply(scene);
    const members = [...scene.world.members];
    let requests = 0;
    const throttled = members.map(({ api }) =>
      api.fail(() => requests++ % 2 === 0, 429, { reason: 'TooManyRequests', headers: { 'retry-after': '1' } }),
    );
    const unavailable = members.map(({ api }) => api.fail(() => true, 503, { reason: 'ServiceUnavailable' }));
    await release();
    // Watches have to come back through the refusals too.
    for (const { api } of members) if (api !== worker.api) api.disconnect();
    await patiently(() => {
      for (const rules of [throttled, unavailable])
        assert(rules.reduce((sum, { hits }) => sum + hits, 0) >= REFUSALS, 'too few requests were refused');
    });
    await scene.linger();
    for (const rule of [...throttled, ...unavailable]) rule.remove();
  },
};
