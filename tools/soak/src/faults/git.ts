import assert from 'node:assert';
import { existsSync } from 'node:fs';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { patiently, witness } from '../patience.ts';
import { watcherOf } from '../world.ts';
import { type Fault, landChange, logged } from './fault.ts';

export const giteaDown: Fault = {
  name: 'Gitea down',
  needs: ['network'],
  async strike({ world: { relay, history, members }, bait, linger }) {
    const since = new Date();
    relay.halt();
    await history.changeBait(bait);
    await logged(members, since, 'cannot reach', relay.origin);
    await linger();
    await relay.resume();
  },
};

export const fetchCut: Fault = {
  name: 'fetch cut short',
  needs: ['network'],
  async strike({ world: { relay, history }, bait }) {
    const cut = relay.next(({ line, answer }) => line.endsWith('git-upload-pack') && answer.includes('PACK'), {
      cut: true,
    });
    await history.changeBait(bait);
    await witness('a pack to cut', cut);
  },
};

/** Gitea has stored the comment, but the service cannot know. */
export const commentUnconfirmed: Fault = {
  name: 'answer to a new comment lost',
  needs: ['comments', 'history'],
  async strike({ world: { relay, history } }) {
    const cut = relay.next(({ line }) => /^POST .*\/issues\/\d+\/comments$/.test(line), { cut: true });
    await history.propose();
    await witness('a comment', cut);
  },
};

export const cloneCorrupt: Fault = {
  name: 'corrupt clone',
  needs: ['watcher'],
  async strike({ world, bait }) {
    const watcher = watcherOf(world);
    const damaged = await damageClones(watcher.data.path);
    assert(damaged.length > 0, 'the watcher has no clone');
    for (const { data } of world.members) {
      if (data !== watcher.data) await damageClones(data.path);
      // The clones of teams' repositories lie one level deeper.
      for (const directory of await entriesOf(data.path)) await damageClones(directory);
    }
    await world.history.changeBait(bait);
    await patiently(() => assert(!damaged.every(existsSync), 'the watcher never met the damage'));
  },
};

export const statusPushRejected: Fault = {
  name: 'status push rejected',
  needs: ['status'],
  async strike({ world: { api, relay, history }, bait, linger }) {
    const rule = 'tenantry/**';
    const rejected = relay.next(({ line, answer }) => line.endsWith('git-receive-pack') && answer.includes('declined'));
    await api('POST', '/branch_protections', { rule_name: rule, enable_push: false });
    await history.changeBait(bait);
    await witness('Gitea decline a push', rejected);
    await linger();
    await api('DELETE', `/branch_protections/${encodeURIComponent(rule)}`);
  },
};

export const historyRewritten: Fault = {
  name: 'history rewritten',
  needs: ['history'],
  async strike(scene) {
    // What is about to be lost has been applied.
    await landChange(scene);
    await scene.world.history.rewrite(2 + scene.random.below(6));
  },
};

/**
 * Cuts every pack and index in half. A running process may have those in memory, so each clone also gets a broken
 * index that it has yet to read. Gives the paths of these.
 */
async function damageClones(directory: string): Promise<string[]> {
  const planted = [];
  for (const clone of await entriesOf(directory)) {
    const packs = join(clone, 'objects/pack');
    const names = await readdir(packs).catch(() => []);
    if (names.length === 0) continue;
    for (const path of names.map((name) => join(packs, name))) {
      // The clone may be thrown away at any moment now.
      await readFile(path)
        .then((content) => writeFile(path, content.subarray(0, content.length >> 1)))
        .catch(() => undefined);
    }
    const index = join(packs, `pack-${'0'.repeat(40)}.idx`);
    await patiently(() => writeFile(index, 'not an index'));
    planted.push(index);
  }
  return planted;
}

async function entriesOf(path: string): Promise<string[]> {
  return (await readdir(path).catch(() => [])).map((name) => join(path, name));
}
