import { checkObjects, checkPulls, checkSoak, checkStatusBranch, FAULTS, SHORT_RUN, Soak, tally } from '@tenantry/soak';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

const MAPS = '/api/v1/namespaces/default/configmaps';
const LIMIT_MS = 900_000;

let soak;
beforeAll(async () => void (soak = await Soak.start({ seed: 1, longestOutageMs: 0 })), LIMIT_MS);
afterAll(() => soak?.world.stop());

test('the service recovers from every fault, unaided', { timeout: LIMIT_MS }, async () => {
  const rounds = [];
  for (const faults of SHORT_RUN) {
    await soak.playRound(faults);
    rounds.push({ faults });
  }
  console.log(tally(FAULTS, rounds));
  expect(new Set(rounds.flatMap(({ faults }) => faults)).size).toBe(14);
});

describe('with the service stopped, the checks find', () => {
  beforeAll(async () => {
    for (const member of soak.world.members) await member.stop('SIGKILL');
    soak.world.members.clear();
  });

  test('an orphan, a wrong value, and an object that was deleted and made again', async () => {
    const { cluster } = soak.world;
    await cluster.request('POST', MAPS, { metadata: { name: 'stray' } });
    await expect(checkObjects(soak.world)).rejects.toThrow('orphans are left: ConfigMap/default/stray');
    await cluster.request('DELETE', `${MAPS}/bait-api`);
    await cluster.request('POST', MAPS, { metadata: { name: 'bait-api' }, data: { value: 'other' } });
    await expect(checkObjects(soak.world)).rejects.toThrow('bait-api is other');
    await expect(soak.survivors.check()).rejects.toThrow('wanted objects were deleted: ConfigMap/default/bait-api');
  });

  test('a canary that was written after the second wave', async () => {
    await soak.world.cluster.kubectl(['annotate', 'configmap', 'wave-first', 'written=later']);
    await expect(checkSoak(soak.world)).rejects.toThrow('s after the canary');
  });

  test('a doubled comment, and a status that is out of date', async () => {
    const { api, history } = soak.world;
    const comments = `/issues/${history.pulls.at(-1).number}/comments`;
    await api('POST', comments, { body: (await api('GET', comments))[0].body });
    await expect(checkPulls(soak.world)).rejects.toThrow('is doubled');
    await history.changeBait('api');
    await expect(checkStatusBranch(soak.world)).rejects.toThrow('the status of manifests/baits/api is not true');
  });
});
