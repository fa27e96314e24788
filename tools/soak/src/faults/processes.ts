import assert from 'node:assert';
import { patiently } from '../patience.ts';
import { watcherOf, type World } from '../world.ts';
import { type Fault, holdApply, landChange, logged, withRedis } from './fault.ts';

export const workerKilled: Fault = {
  name: 'worker killed in mid-apply',
  needs: ['worker'],
  async strike(scene) {
    const { worker, release } = await holdApply(scene);
    assert.equal(await worker.kill(), 'SIGKILL');
    await release();
  },
};

/** It stops at the worst moment: after its last look at the sync number, with writes that have yet to arrive. */
export const workerPaused: Fault = {
  name: 'worker paused past its lock',
  needs: ['worker'],
  async strike(scene) {
    const { worker, release } = await holdApply(scene);
    worker.signal('SIGSTOP');
    await Promise.all([locksLapse(scene.world), landChange(scene)]);
    await scene.linger();
    const woken = new Date();
    const writes = release();
    worker.signal('SIGCONT');
    await writes;
    await logged([worker], woken, 'job ended', `manifests/baits/${scene.bait}`);
  },
};

export const watcherKilled: Fault = {
  name: 'watcher killed in mid-sync',
  needs: ['watcher'],
  async strike(scene) {
    const { release } = await holdApply(scene);
    assert.equal(await watcherOf(scene.world).kill(), 'SIGKILL');
    await release();
  },
};

/** As in a rolling update: both run while commits and a pull request come, and then the first is told to stop. */
export const twoWatchers: Fault = {
  name: 'two watchers at once',
  needs: ['watcher'],
  async strike(scene) {
    const { world } = scene;
    const first = watcherOf(world);
    const second = await world.addMember('watcher');
    await patiently(async () => assert.equal((await second.get('/readyz')).status, 200, 'the second is not ready'));
    await world.history.propose();
    await landChange(scene);
    await scene.linger();
    for (const each of [first, second]) await patiently(() => each.get('/healthz'));
    assert.equal(first.crash, undefined);
    await first.stop('SIGTERM');
    world.members.delete(first);
  },
};

/** Until none of the apply jobs that are locked now still is. */
function locksLapse(world: World): Promise<void> {
  return withRedis(world, async (redis) => {
    for (const lock of await redis.keys('tenantry:*:apply:*:lock'))
      await patiently(async () => assert.equal(await redis.exists(lock), 0, 'a lock outlasts its paused worker'));
  });
}
