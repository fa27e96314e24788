import { expect, test } from 'vitest';
import { evaluateReview, readOwners } from './index.ts';

async function review(comments, { files = { OWNERS: 'approvers: [lead]' }, state = 'open' } = {}) {
  return evaluateReview({
    pull: { author: 'writer', fromFork: false, state },
    comments: comments.map(([author, body, edited = false], id) => ({ id, author, body, edited, own: false })),
    pushers: ['Helper'],
    isSincePush: () => true,
    canWrite: async (user) => user !== 'stranger',
    owners: await readOwners({
      files: new Map(Object.keys(files).map((path) => [path, { type: 'file' }])),
      read: async (path) => Buffer.from(files[path]),
    }),
    changedPaths: ['tenants/a.yaml'],
  });
}

const missing = async (...args) => (await review(...args)).missing.map(({ type }) => type);

test('nobody gives /lgtm to their own change, however they spell their name', async () => {
  expect(await review([['Writer', '/lgtm']])).toMatchObject({
    missing: expect.arrayContaining([{ type: 'lgtm' }]),
    refusals: [{ command: 'lgtm' }],
  });
});

test('nor to a change that they have pushed to', async () => {
  expect(await review([['helper', '/lgtm']])).toMatchObject({
    missing: expect.arrayContaining([{ type: 'lgtm' }]),
    refusals: [{ command: 'lgtm' }],
  });
});

test('an edited comment can hold a merge, and can neither approve nor release one', async () => {
  expect(await missing([['lead', '/lgtm\n/approve', true]])).toEqual(['lgtm', 'approval']);
  const comments = [
    ['lead', '/lgtm\n/approve'],
    ['lead', '/hold', true],
    ['lead', '/hold cancel', true],
  ];
  expect(await missing(comments)).toEqual(['hold']);
});

test('an approval counts only from an approver, and can be withdrawn', async () => {
  expect(await missing([['colleague', '/lgtm\n/approve']])).toEqual(['approval']);
  expect(await missing([['lead', '/lgtm\n/approve']])).toEqual([]);
  expect(
    await missing([
      ['lead', '/lgtm\n/approve'],
      ['lead', '/approve cancel'],
    ]),
  ).toEqual(['approval']);
});

test('/revert counts only after the merge, and from someone with write access', async () => {
  const comments = [
    ['stranger', '/revert'],
    ['lead', '/revert'],
  ];
  const { actions, refusals } = await review(comments, { state: 'merged' });
  expect(actions).toEqual([{ command: 'revert', commentId: 1, author: 'lead' }]);
  expect(refusals.map(({ commentId }) => commentId)).toEqual([0]);
  expect((await review(comments)).actions).toEqual([]);
});

test('a broken OWNERS_ALIASES lets nobody approve', async () => {
  const files = { OWNERS: 'approvers: [lead]', OWNERS_ALIASES: 'aliases: [' };
  expect(await missing([['lead', '/lgtm\n/approve']], { files })).toEqual(['approval']);
});

test.each([
  ['> Is it safe?\n/hold', 'hold'],
  ['> ```\n> a\n> ```\n/hold not yet', 'hold'],
  ['> Is it safe?\nNo.\n/lgtm cancel', 'lgtm'],
  [' /hold', 'hold'],
  ['/hold, the quota is wrong', 'hold'],
  ['/hold!', 'hold'],
])('what withholds a merge counts in %j', async (body, type) => {
  expect(
    await missing([
      ['lead', '/lgtm\n/approve'],
      ['lead', body],
    ]),
  ).toEqual([type]);
});

test.each([
  ['> /hold\n> /lgtm', []],
  ['> a\n/lgtm\n/approve', ['lgtm', 'approve']],
  ['> a\n\u00a0\n/lgtm', ['lgtm']],
  ['> a\n<!--\n\n/lgtm\n-->', []],
  ['>>>>\n\n/lgtm\n>>>>', []],
])('nothing that is quoted counts, and what only seems unquoted is refused: %j', async (body, refused) => {
  const { missing, refusals } = await review([['lead', body]]);
  expect(missing.map(({ type }) => type)).toEqual(['lgtm', 'approval']);
  expect(refusals.map(({ command }) => command)).toEqual(refused);
});
