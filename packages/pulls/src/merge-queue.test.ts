import { readOwners } from '@tenantry/review';
import { expect, test } from 'vitest';
import { AutoMerger } from './auto-merge.ts';
import { FleetPreviewer } from './fleet-previewer.ts';
import { QueuePreviews } from './merge-queue.ts';
import { platformOrigin } from './origin.ts';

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
    origin: platformOrigin(),
    instances: { ledNames: ['a'] },
    stopping: new AbortController().signal,
    repository: { fetch: async () => undefined, merge: async () => ({}) },
  };
  const previewer = Object.assign(new FleetPreviewer(context), { merge: async () => ({ changedPaths: ['file'] }) });
  const queue = new QueuePreviews({ ...context, previewer, merger: new AutoMerger(context) });
  const pullRequests = { autoMerge, mergeMethod: 'merge' };
  const snapshot = { tree: { revision: 'base' }, catalog: { instance: { name: 'a', pullRequests } } };
  const preview = async () => ({ preview: { units: [], unconfirmed: [] }, affectsUs: false });
  const instances = [{ name: 'a', path: '.', snapshot, leader: { previewer: { preview } } }];
  await queue.poll({ snapshot, instances, owners: await readOwners({ files: new Map() }) });
  await queue.ended();
  return actions;
}

test('a pull request that is held leaves the queue before it gets the status that would merge it', async () => {
  expect(await actionsAfter(['/lgtm\n/approve'], true)).toEqual(['success']);
  expect(await actionsAfter(['/lgtm\n/approve', '/hold'], true)).toEqual(['remove', 'success']);
  expect(await actionsAfter(['/hold'], false)).toEqual(['success']);
});
