import { afterAll, expect, it } from 'vitest';
import { describeForge } from '../testing/contract.ts';
import { createGitLab } from './gitlab.ts';
import { defuseQuickActions } from './quick-actions.ts';
import { startGitLab } from './testing/stand-in.ts';

describeForge('GitLab', async () => {
  const server = await startGitLab();
  return { ...server, forge: createGitLab(server.connect({ token: 'personal' })) };
});

const gitlab = await startGitLab();
const { driver, store, state } = gitlab;
const forge = createGitLab(gitlab.connect({ token: 'personal' }));
afterAll(() => gitlab.stop());

it.each([
  ['a\n\r/merge', 'a\n /merge'],
  ['```sh\n/bin/sh\n```\n/close', '```sh\n/bin/sh\n```\n /close'],
  ['```\n/close', '```\n /close'],
  ['````\n```\n/close\n````', '````\n```\n /close\n````'],
  ['<details>\n```\n\n/close\n```', '<details>\n```\n\n /close\n```'],
])('defuses quick actions in %j', (text, expected) => {
  expect(defuseQuickActions(text)).toBe(expected);
});

it('shows approvals as commands, hides other system notes, and posts no quick action', async () => {
  const { number } = await driver.openPull('writer', 'notes', 'branch');
  for (const body of ['approved this merge request', 'added 1 commit', 'unapproved this merge request'])
    store.comment(gitlab.pull(number), 'writer', body, true);
  await driver.comment('writer', number, 'approved this merge request');
  await forge.writeComment(number, 'Try\n/merge');
  expect((await forge.listComments(number)).map(({ body }) => body)).toEqual([
    '/approve',
    '/approve cancel',
    'approved this merge request',
    'Try\n /merge',
  ]);
});

it("sets a status on a fork's commit through a conflict and a repeat, and lists jobs and pipelines", async () => {
  const { head: sha } = await driver.openPull('reader', 'forked', 'fork');
  state.conflicts = 1;
  for (const description of ['one', 'two'])
    await forge.setStatus(sha, { context: 'ours', state: 'pending', description });
  store.statuses.push({ id: store.nextId(), sha, context: 'lint', state: 'failed', allowFailure: true });
  state.pipelines.push(
    { id: 1, ref: 'a', source: 'push', status: 'running' },
    { id: 2, ref: 'b', source: 'external', status: 'failed' },
  );
  expect((await forge.listStatuses(sha)).map((status) => `${status.context} ${status.state}`)).toEqual([
    'ours pending',
    'lint success',
    'pipeline (a) pending',
  ]);
});

it('refuses a merge without the right, and finds where a fast-forward ended', async () => {
  const { number, head } = await driver.openPull('writer', 'forward', 'branch');
  state.canMerge = false;
  expect((await forge.mergePull(number, head, 'merge')).refusal).toMatch(/may not merge/);
  gitlab.pull(number).merged = { sha: head, method: 'fast-forward' };
  expect(await forge.getPull(number)).toMatchObject({ state: 'merged', mergedAs: head });
});
