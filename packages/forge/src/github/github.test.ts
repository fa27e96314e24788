import { UnreachableError } from '@tenantry/model';
import { costOf, describeGitHub, GITHUB_LIMITS, startGitHub } from '@tenantry/sandbox/forges';
import { afterAll, afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { ensureStatus } from '../comments.ts';
import { describeForge } from '../testing/contract.ts';
import { connectTo, PAGE_SIZE, underTest } from '../testing/mocks.ts';
import { createGitHub } from './github.ts';

const description = await describeGitHub();
const start = () => startGitHub({ pageSize: PAGE_SIZE, description });
const connect = (mock, credentials) => createGitHub(connectTo(mock, '/api/v3', credentials));

for (const name of ['a fine-grained token', 'an App']) {
  describeForge(`GitHub with ${name}`, async () => {
    const mock = await start();
    return underTest(mock, connect(mock, name === 'an App' ? mock.app : { token: mock.createToken() }));
  });
}

const github = await start();
const { driver, state } = github;
const withToken = (token) => connect(github, { token: github.createToken(token) });
const forge = withToken({ login: 'github-actions[bot]', kind: 'installation' });
const states = (statuses) => statuses.map(({ context, state }) => `${context} ${state}`).sort();
driver.push('main', 'Start');
afterAll(() => github.stop());
afterEach(() => vi.useRealTimers());

it('knows its own comments with a token that is no user, and counts a tie with a push to a fork as before it', async () => {
  const clock = vi.spyOn(github.store, 'now').mockReturnValue(Date.now());
  onTestFinished(() => clock.mockRestore());
  const { number } = driver.openPull('reader', 'tie', 'fork');
  await forge.writeComment(number, 'same second');
  clock.mockReturnValue(Date.now() + 1000);
  const late = driver.comment('other[bot]', number, 'later');
  expect(await forge.listComments(number)).toMatchObject([{ own: true }, { own: false }]);
  expect((await forge.listPushes(number)).pushes.at(-1).comments).toEqual([late]);
});

it("renews an App's token, and reports bad credentials as such", async () => {
  const app = connect(github, github.app);
  const first = await app.gitToken();
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_700_000 });
  expect(await app.listPulls('merged', 'main')).toEqual([]);
  expect(await app.gitToken()).not.toBe(first);
  await expect(connect(github, { ...github.app, appId: '8' }).gitToken()).rejects.toBeInstanceOf(UnreachableError);
});

it('lists check runs, and lets no job hide a failure of the same name', async () => {
  const pull = driver.openPull('writer', 'runs', 'branch');
  const runs = [
    ['a', 'neutral'],
    ['b', 'skipped'],
    ['c', null],
    ['d', 'timed_out'],
    ['d', 'success'],
  ];
  state.checkRuns.push(...runs.map(([name, conclusion]) => ({ sha: pull.head, name, conclusion })));
  expect(states(await forge.listChecks(pull))).toEqual(['a success', 'b success', 'c pending', 'd failure']);
});

it('waits for the check runs that a fine-grained token cannot read', async () => {
  const [fineGrained, pull] = [withToken(), driver.openPull('writer', 'hidden', 'branch')];
  const run = { sha: pull.head, name: 'lint', conclusion: 'failure' };
  state.checkRuns.push(run);
  await ensureStatus(fineGrained, pull.head, { context: 'ours', state: 'success', description: '' });
  expect(states(await fineGrained.listChecks(pull))).toEqual(['merge box on GitHub pending', 'ours success']);
  run.conclusion = 'success';
  expect(states(await fineGrained.listChecks(pull))).toEqual(['merge box on GitHub success', 'ours success']);
});

it("tells a review's edited text, leaves out a draft, and keeps its ids", async () => {
  const { number, head } = driver.openPull('writer', 'edits', 'branch');
  for (const body of ['/lgtm', '/approve', 'draft']) driver.review('ann', number, 'commented', body);
  state.reviews.at(-2).edited = true;
  state.reviews.at(-1).state = 'PENDING';
  const before = await forge.listComments(number);
  expect(before).toMatchObject([{ edited: false, review: { head } }, { edited: true }]);
  driver.comment('ann', number, 'later');
  expect((await forge.listComments(number)).slice(0, 2)).toEqual(before);
});

it('asks once for a merge commit, so that an idle poll is free', async () => {
  driver.merge(driver.openPull('writer', 'idle', 'branch').number);
  const poll = () =>
    Promise.all([forge.listPulls('open', 'main'), forge.listPulls('merged', 'main'), forge.mergeQueue.list('main')]);
  expect((await poll())[1]).toMatchObject([{ mergedAs: driver.resolve('main') }]);
  const from = github.requests.length;
  await poll();
  expect(GITHUB_LIMITS.slice(0, 2).map((limit) => costOf(github.requests.slice(from), limit))).toEqual([0, 0]);
});

it('joins a merge queue with the head that it was given, and takes out only what it put in', async () => {
  state.queueRequires = ['ours'];
  onTestFinished(() => void (state.queueRequires = undefined));
  const [ours, theirs] = ['ours', 'theirs'].map((branch) => driver.openPull('writer', branch, 'branch'));
  expect((await forge.mergePull(ours.number, theirs.head, 'merge')).refusal).toMatch(/head/);
  for (let times = 0; times < 2; times++)
    expect(await forge.mergePull(ours.number, ours.head, 'merge')).toEqual({ queued: true });
  state.enqueue(github.store.pull(theirs.number), 'writer');
  expect(await forge.mergeQueue.list('main')).toMatchObject([{ number: ours.number }, { number: theirs.number }]);
  for (const { number } of [ours, theirs]) await forge.mergeQueue.remove(number);
  expect(await forge.mergeQueue.list('main')).toMatchObject([{ number: theirs.number }]);
});

it.each([
  [{ kind: 'classic' }, []],
  [{ kind: 'classic', login: 'reader' }, ['the role Write']],
  [{ kind: 'classic', scopes: ['repo:status'] }, ['the scope "repo"']],
  [{ kind: 'fine-grained' }, ['Checks: read']],
  [{ kind: 'fine-grained', login: 'reader' }, ['the role Write']],
  [
    { permissions: { contents: 'write', pull_requests: 'read', statuses: 'write' } },
    ['Pull requests: write', 'Checks'],
  ],
  [{ kind: 'installation' }, []],
  [
    { kind: 'installation', permissions: { contents: 'read', pull_requests: 'write', checks: 'read' } },
    ['Contents: write', 'Commit statuses: write'],
  ],
])('names what the token %j lacks', async (token, rights) => {
  const missing = await withToken(token).missingRights('main');
  expect(missing).toMatchObject(rights.map((right) => ({ right: expect.stringContaining(right) })));
});

it('sends nothing more once the hourly limit is spent', async () => {
  const limited = withToken({ login: 'spent' });
  github.limits.push({ ...GITHUB_LIMITS[0], most: 1 });
  onTestFinished(() => void github.limits.pop());
  await expect(limited.getPull(1)).rejects.toThrow('limits our requests');
  github.limits.at(-1).most = 100;
  await expect(limited.getPull(1)).rejects.toThrow('limits our requests');
});

it("is held to GitHub's description", () => {
  const call = {
    method: 'POST',
    url: new URL(`${github.url}/api/v3/repos/a/b/statuses/abc?fast=1`),
    body: { status: 'ok' },
  };
  expect(
    description
      .check(call, { status: 201, body: { id: 'one', colour: 'red' } })
      .map((text) => text.replace(/^\S+ \S+ /, '')),
  ).toEqual([
    '?fast is not described',
    'request.state is required',
    'request.status is not described',
    'reply.id is no integer',
    'reply.colour is not described',
  ]);
});
