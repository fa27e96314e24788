import { deflateRawSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Conversation } from './conversation.ts';
import { Instances } from './instances.ts';
import { Results } from './results.ts';

const pull = { number: 1, state: 'merged', url: 'https://forge.example/pulls/1' };

function forgeWith(...bodies) {
  const comments = bodies.map((body, index) => ({ id: index + 1, body, own: true, edited: false }));
  const statuses = new Map();
  return {
    comments,
    statuses,
    commentLimit: 65_000,
    listComments: async () => structuredClone(comments),
    writeComment: async (_number, body, id) =>
      id ? (comments[id - 1].body = body) : comments.push({ id: comments.length + 1, body, own: true }),
    listStatuses: async () => [...statuses.values()],
    setStatus: async (_commit, status) => statuses.set(status.context, status),
  };
}

const read = (forge, ...ledNames) => Conversation.read({ forge, instances: { ledNames }, log: { info() {} } }, pull);

test('the comments of services for one instance are taken over, and those of other services are left', async () => {
  const forge = forgeWith(
    ...['east', 'other', 'west'].map((name) => `<!-- tenantry:${name}:preview -->\n\nOf ${name}`),
  );
  await (await read(forge, 'east', 'west')).keep('preview', {}, () => 'Of both');
  expect(forge.comments.map(({ body }) => body.replace(/\n.*\n/s, ' '))).toEqual([
    '<!-- tenantry:east,west:preview --> Of both',
    '<!-- tenantry:other:preview --> Of other',
    '<!-- tenantry:east,west:superseded --> An earlier comment now has this preview.',
  ]);
  expect((await read(forge, 'west')).ours('preview')?.id).toBe(1);
  expect((await read(forge, 'wes')).ours()).toBeUndefined();
});

test('a confirmation holds for the units of the instance that it names, in either form', async () => {
  const note = deflateRawSync(JSON.stringify({ units: ['tenant/a'] })).toString('base64');
  const forge = forgeWith(`<!-- tenantry:east:reply:7:confirm-prune -->\n<!-- note:${note} -->\n\nConfirmed`);
  const both = await read(forge, 'east', 'west');
  expect([...both.confirmedUnits({ pruneConfirmation: 7 })]).toEqual([['east', ['tenant/a']]]);
  await both.reply({ commentId: 8, command: 'confirm-prune' }, 'Confirmed', { confirmed: [['west', ['tenant/b']]] });
  expect([...(await read(forge, 'west')).confirmedUnits({ pruneConfirmation: 8 })]).toEqual([['west', ['tenant/b']]]);
});

test('the result waits for a cluster that is slow, names it once it is lost, and is whole after a restart', async () => {
  const forge = forgeWith();
  const merged = [{ commit: 'merged', from: 'before', pull }];
  const listed = ['east', 'idle', 'west'].map((name) => ({ name, path: name }));
  const errors = [];
  function start() {
    const instances = new Instances(() => listed);
    const effectOf = async (_commit, { name }) => ({
      affected: name === 'idle' ? [] : ['tenant/a'],
      changedPaths: [],
      removed: new Set(),
    });
    const log = { child: () => log, error: (fields) => errors.push(fields) };
    const { signal: stopping } = new AbortController();
    const results = new Results({ forge, instances, mergedCommits: { effectOf }, log, stopping, countError() {} });
    const resultOf = (id) => ({ id, state: 'Ready', message: '', changes: [] });
    return {
      lead: (name, revision) =>
        instances.lead(name, {
          progress: { result: { revision, diagnostics: [] }, resultOf, rolloutOf: () => undefined },
        }),
      async report() {
        await results.desiredState(merged);
        await results.report(merged);
        expect([errors, forge.comments.length]).toEqual([[], 1]);
        const states = listed.map(({ name }) => forge.statuses.get(`tenantry/${name}/apply`)?.state);
        return { text: forge.comments[0].body, states };
      },
    };
  }

  const first = start();
  for (const name of ['east', 'idle']) first.lead(name, 'merged');
  const resign = first.lead('west', 'before');
  expect((await first.report()).text).toContain('### Waiting for `west`');
  resign();
  listed[2].failure = 'no answer';
  expect(await first.report()).toEqual({
    text: expect.stringContaining('| `west` | Could not be asked: no answer |'),
    states: ['success', 'success', 'pending'],
  });

  const second = start();
  for (const { name } of listed) second.lead(name, 'merged');
  expect(await second.report()).toEqual({
    text: expect.stringContaining('| `east`, `west` | Applied and healthy: 1 Ready |'),
    states: ['success', 'success', 'success'],
  });
});

test.each([
  ['Halted', 'failure'],
  ['Soaking', 'success'],
])('once a later commit has ended a rollout that was %s, its result offers no /promote', async (state, ending) => {
  const forge = forgeWith();
  const listed = ['east', 'west'].map((name) => ({ name, path: name }));
  const instances = new Instances(() => listed);
  const effectOf = async () => ({ affected: ['tenant/a'], changedPaths: [], removed: new Set() });
  const log = { child: () => log, error: (fields) => expect.unreachable(JSON.stringify(fields)) };
  const { signal: stopping } = new AbortController();
  const results = new Results({ forge, instances, mergedCommits: { effectOf }, log, stopping, countError() {} });
  const statuses = { bad: new Map(), revert: new Map() };
  forge.listStatuses = async (commit) => [...statuses[commit].values()];
  forge.setStatus = async (commit, status) => statuses[commit].set(status.context, status);
  async function report(merged, rollout) {
    const result = { revision: merged[0].commit, diagnostics: [] };
    const resultOf = (id) => ({ id, state: 'Ready', message: '', changes: [] });
    for (const { name } of listed) instances.lead(name, { progress: { result, resultOf, rolloutOf: () => rollout } });
    await results.desiredState(merged);
    await results.report(merged);
    return forge.comments[0].body;
  }

  const bad = { commit: 'bad', from: 'before', pull };
  const rollout = { commits: ['bad'], state, message: 'wave 1 of 1', waves: [['tenant/a']], begun: 1 };
  expect(await report([bad], rollout)).toContain('/promote');
  const ended = await report([{ commit: 'revert', from: 'bad' }, bad]);
  expect(ended).toContain('### Overtaken by a later commit in `east`, `west`');
  expect(ended).not.toContain('/promote');
  expect(statuses.bad.get('tenantry/east/apply').state).toBe(ending);
});
