import { describeGitLab, startGitLab } from '@tenantry/sandbox/forges';
import { afterAll, expect, it, onTestFinished } from 'vitest';
import { ensureStatus } from '../comments.ts';
import { describeForge } from '../testing/contract.ts';
import { connectTo, PAGE_SIZE, underTest } from '../testing/mocks.ts';
import { createGitLab } from './gitlab.ts';
import { defuseQuickActions } from './quick-actions.ts';

const description = await describeGitLab();
const start = () => startGitLab({ pageSize: PAGE_SIZE, description });
const connect = (mock, token) => createGitLab(connectTo(mock, '/api/v4', { token: mock.createToken(token) }));

describeForge('GitLab', async () => {
  const mock = await start();
  return underTest(mock, connect(mock));
});

const gitlab = await start();
const { driver, store, state } = gitlab;
const forge = connect(gitlab);
const states = (statuses) => statuses.map(({ context, state }) => `${context} ${state}`);
driver.createUser('writer', 'write');
driver.createUser('reader', 'read');
driver.push('main', 'Start');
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

it('shows reviews and their ends, hides other system notes, and posts no quick action', async () => {
  const { number } = driver.openPull('writer', 'notes', 'branch');
  const said = async () => (await forge.listComments(number)).map(({ body, review }) => review?.verdict ?? body);
  for (const body of ['/approve', '/unapprove', 'approved this merge request', '/approve'])
    driver.comment('writer', number, body);
  driver.push('notes', 'More');
  await forge.writeComment(number, 'Try\n/merge');
  expect(await said()).toEqual(['dismissed', 'approved this merge request', 'approved', 'Try\n /merge']);
  state.systemNote(store.pull(number), 'bot', 'reset approvals from @ann and @writer by pushing to the branch');
  expect(await said()).not.toContain('approved');
});

it('keeps a request for changes when someone else removes the reviewer', async () => {
  const { number } = driver.openPull('writer', 'swapped', 'branch');
  driver.review('bot', number, 'changes-requested');
  state.systemNote(store.pull(number), 'writer', 'requested review from @reader and removed review request for @bot');
  expect(await forge.listComments(number)).toMatchObject([{ review: { verdict: 'changes-requested' } }]);
});

it('takes an edit for an edit, and a reaction for none', async () => {
  const { number } = driver.openPull('writer', 'reactions', 'branch');
  const ids = ['a', 'b', 'c', '/lgtm'].map((body) => driver.comment('writer', number, body));
  const edited = async () => (await forge.listComments(number)).map((comment) => comment.edited).at(-1);
  driver.react(number, ids.at(-1));
  expect([await edited(), await edited()]).toEqual([false, false]);
  expect(gitlab.requests.filter(({ kind }) => kind === 'query')).toHaveLength(2);
  driver.editComment(number, ids.at(-1), '/approve');
  expect(await edited()).toBe(true);
});

it('notices an approval that leaves updated_at alone, however late it looks, and then stops asking', async () => {
  const { number, updatedAt } = driver.openPull('writer', 'throttled', 'branch');
  const version = async () => (await forge.listPulls('open', 'main')).find((pull) => pull.number === number).version;
  const before = await version();
  driver.review('writer', number, 'approved');
  store.advanceClock(120_000);
  const after = await version();
  expect([store.pull(number).updatedAt, after === before]).toEqual([updatedAt, false]);
  const from = gitlab.requests.length;
  expect(await version()).toBe(after);
  expect(gitlab.requests.slice(from).filter(({ line }) => line.endsWith('/notes'))).toEqual([]);
});

it("sets a status on a fork's commit through a conflict and a repeat, and lists jobs and pipelines", async () => {
  const pull = driver.openPull('reader', 'forked', 'fork');
  state.conflicts = 1;
  for (const description of ['one', 'two'])
    await forge.setStatus(pull.head, { context: 'ours', state: 'pending', description });
  const ref = `refs/merge-requests/${pull.number}`;
  state.pipelines.start(pull.head, `${ref}/head`, 'merge_request_event', [
    { name: 'lint', status: 'failed', allow_failure: true },
  ]);
  state.pipelines.start('f'.repeat(40), `${ref}/merge`, 'merge_request_event');
  state.pipelines.start('e'.repeat(40), 'forked', 'push');
  expect(states(await forge.listChecks(pull))).toEqual([
    'ours pending',
    'lint success',
    `pipeline (${ref}/head) success`,
    `pipeline (${ref}/merge) pending`,
  ]);
});

it('counts a failed pipeline whose job passes under the same name in another', async () => {
  const pull = driver.openPull('writer', 'twice', 'branch');
  const run = (ref, status) => state.pipelines.start(pull.head, ref, 'push', [{ name: 'test', status }]);
  run('twice', 'failed');
  run(`refs/merge-requests/${pull.number}/head`, 'success');
  expect(states(await forge.listChecks(pull))).toContain('pipeline (twice) failure');
});

it('keeps a status in one pipeline, also after a restart, and does not count it as that pipeline', async () => {
  const pull = driver.openPull('writer', 'pipelines', 'branch');
  const run = (ref) => state.pipelines.start(pull.head, ref, 'push', [{ name: 'test', status: 'success' }]);
  const first = run('pipelines');
  await ensureStatus(forge, pull.head, { context: 'ours', state: 'pending', description: '' });
  const second = run(`refs/merge-requests/${pull.number}/head`);
  const from = gitlab.requests.length;
  expect(states(await forge.listChecks(pull)).filter((text) => !text.endsWith('success'))).toEqual(['ours pending']);
  expect(gitlab.requests.length - from).toBe(2);
  await connect(gitlab).setStatus(pull.head, { context: 'ours', state: 'success', description: '' });
  expect([state.pipelines.statusOf(first), second.jobs.length]).toEqual(['success', 1]);
});

it('refuses a merge without the right or past a train, and finds where a fast-forward ended', async () => {
  const { number, head } = driver.openPull('writer', 'forward', 'branch');
  expect((await connect(gitlab, { login: 'writer' }).mergePull(number, head, 'merge')).refusal).toMatch(
    /may not merge/,
  );
  state.mergeTrains = true;
  expect((await forge.mergePull(number, head, 'merge')).refusal).toMatch(/merge trains/);
  store.merge(store.pull(number), 'fast-forward', 'writer', head);
  expect(await forge.getPull(number)).toMatchObject({ state: 'merged', mergedAs: head });
});

it.each([
  [{ login: 'writer' }, { push: 40, merge: 40 }, 'Maintainer'],
  [{ login: 'writer' }, { push: 40, merge: 30 }, undefined],
  [{ login: 'reader' }, { push: 30, merge: 30 }, 'Allowed to merge'],
  [{}, { push: 60, merge: 40 }, undefined],
  [{}, { push: 60, merge: 60 }, 'Allowed to merge'],
  [{ scopes: ['read_api', 'write_repository'] }, { push: 40, merge: 40 }, 'the scope "api"'],
])('foresees whether the token %j may set a status under the protection %j', async (token, protection, right) => {
  Object.assign(state.main, protection);
  onTestFinished(() => void Object.assign(state.main, { push: 40, merge: 40 }));
  const [client, commit] = [connect(gitlab, token), driver.push('main', 'More')];
  expect(await client.missingRights('main')).toMatchObject(right ? [{ right: expect.stringContaining(right) }] : []);
  const setting = client.setStatus(commit, { context: 'ours', state: 'success', description: '' });
  await (right ? expect(setting).rejects.toThrow('Maintainer') : setting);
});
