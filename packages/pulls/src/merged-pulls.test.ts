import { expect, test, vi } from 'vitest';
import { MergedPulls } from './merged-pulls.ts';
import { headerOf } from './notes.ts';

const MERGED_AT = 10_000;
const NAMES = ['east', 'west'];

/** The replies to a comment that follows the preview, and whether it led to a revert. A second process adds none. */
async function answersTo(body, createdAt) {
  const pull = { number: 1, state: 'merged', author: 'a', head: 'h', mergedAs: 'c', mergedAt: MERGED_AT, version: '1' };
  const comments = [
    { id: 1, own: true, body: headerOf(NAMES, 'preview') },
    { id: 2, author: 'lead', body, createdAt },
  ];
  const log = { child: () => log, info() {}, error: (fields) => expect.unreachable(JSON.stringify(fields)) };
  const leader = { progress: { view: { rollouts: [] } } };
  const context = {
    forge: {
      getPull: async () => pull,
      canWrite: async () => true,
      listComments: async () => [...comments],
      listPushes: async () => ({ pushes: [], pushers: [] }),
      writeComment: async (_number, text) => comments.push({ id: comments.length + 1, own: true, body: text }),
    },
    repository: { whyUntrusted: async () => undefined, tree: async () => ({ files: new Map() }) },
    mergedCommits: {
      of: async () => ({ from: 'before' }),
      effectOf: async () => ({ changedPaths: ['file'], teamRoots: [], commits: ['c'] }),
    },
    reverter: { revert: vi.fn(async () => 'Opened.') },
    instances: { ledNames: NAMES, all: NAMES.map((name) => ({ name, leader })), leaders: [] },
    origin: {},
    stopping: new AbortController().signal,
    countError() {},
    log,
  };
  const scan = { merged: [pull], isNew: () => false, isUnsynced: async () => false };
  await new MergedPulls(context).scan(scan);
  await new MergedPulls(context).scan(scan);
  return { replies: comments.slice(2).map((reply) => reply.body), reverts: context.reverter.revert.mock.calls.length };
}

test.each(['revert', 'promote'])('a /%s from before the merge is refused, though no refusal is left', async (name) => {
  expect(await answersTo(`/${name}`, MERGED_AT - 1000)).toEqual({
    replies: [expect.stringContaining('is refused: it was written before the merge')],
    reverts: 0,
  });
});

test('one from the second of the merge is acted on', async () => {
  expect((await answersTo('/revert', MERGED_AT)).reverts).toBe(1);
});

test('each /promote of a comment is answered, in one reply', async () => {
  const { replies } = await answersTo('/promote east\n/promote west\n/promote east', MERGED_AT);
  expect(replies).toEqual([expect.stringMatching(/reply:2:promote -->.*`east`.*`west`.*one wave/s)]);
});
