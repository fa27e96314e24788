import { readOwners } from '@tenantry/review';
import { expect, test } from 'vitest';
import { AutoMerger } from './auto-merge.ts';
import { QueuePreviews } from './merge-queue.ts';

/** What a new leader does on the forge when it finds a commit in the queue, before any look at its pull request. */
async function actionsAfter(said, autoMerge) {
  const actions = [];
  const comments = said.map((body, index) => ({ id: index + 1, author: 'ann', body, edited: false, own: false }));
  const forge = {
    mergeQueue: { list: async () => [{ number: 1, commit: 'queued' }], remove: async () => actions.push('remove') },
    getPull: async () => ({ number: 1, author: 'me', state: 'open', head: 'one', headBranch: 'change' }),
    canWrite: async () => true,
    listComments: async () => comments,
    listPushes: async () => ({ pushes: [{ head: 'one', comments: comments.map(({ id }) => id) }], pushers: [] }),
    listStatuses: async () => [],
    setStatus: async (_commit, { state }) => actions.push(state),
  };
  const log = { info() {}, child: () => log, error: (fields) => actions.push(fields) };
  const context = {
    forge,
    log,
    instance: 'a',
    stopping: new AbortController().signal,
    repository: { fetch: async () => undefined, merge: async () => ({}) },
    previewer: {
      merge: async () => ({ changedPaths: ['file'] }),
      preview: async () => ({ preview: { units: [], unconfirmed: [] }, affectsUs: false }),
    },
  };
  const queue = new QueuePreviews({ ...context, merger: new AutoMerger(context) });
  const snapshot = { catalog: { revision: 'base', instance: { name: 'a', pullRequests: { autoMerge } } } };
  await queue.poll({ snapshot, owners: await readOwners({ files: new Map() }) });
  await queue.ended();
  return actions;
}

test('a pull request that is held leaves the queue before it gets the status that would merge it', async () => {
  expect(await actionsAfter(['/lgtm\n/approve'], true)).toEqual(['success']);
  expect(await actionsAfter(['/lgtm\n/approve', '/hold'], true)).toEqual(['remove', 'success']);
  expect(await actionsAfter(['/hold'], false)).toEqual(['success']);
});
