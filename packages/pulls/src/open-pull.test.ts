import { readOwners } from '@tenantry/review';
import { PriorityGate } from '@tenantry/service';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Access } from './access.ts';
import { AutoMerger, UNAFFECTED } from './auto-merge.ts';
import { Backlog } from './backlog.ts';
import { Conversation } from './conversation.ts';
import { FleetPreviewer } from './fleet-previewer.ts';
import { Instances } from './instances.ts';
import { OpenPull } from './open-pull.ts';
import { OpenPulls } from './open-pulls.ts';
import { platformOrigin } from './origin.ts';

/** A forge that cannot tell which comments follow a push. It shows what Gitea cannot be made to do. */
async function contextOf({ fromFork = false, files = ['tenantry.yaml'], affectsUs = true } = {}) {
  const pull = {
    number: 1,
    url: 'https://forge.example/o/r/pulls/1',
    description: '',
    author: 'author',
    state: 'open',
    baseBranch: 'main',
    headBranch: 'change',
    head: 'one',
    version: '1',
    fromFork,
  };
  const comments = [];
  const statuses = new Map();
  const say = (author, body, own = false) =>
    comments.push({ id: comments.length + 1, author, body, own, edited: false });
  const forge = {
    commentLimit: 65_535,
    canWrite: async () => true,
    getPull: async () => pull,
    listComments: async () => structuredClone(comments),
    listPushes: async () => ({ pushes: [], pushers: [] }),
    writeComment: vi.fn(async (_number, body, id) => (id ? (comments[id - 1].body = body) : say('bot', body, true))),
    listStatuses: async () => [...statuses.values()],
    listChecks: async () => [...statuses.values()],
    setStatus: async (_commit, status) => statuses.set(status.context, status),
    mergePull: vi.fn(async () => ({})),
  };
  const preview = {
    instance: 'a',
    revision: 'one',
    base: 'base',
    units: [],
    diagnostics: [],
    conflicts: [],
    unconfirmed: [],
  };
  const previewer = {
    merge: vi.fn(async () => ({ changedPaths: ['file'] })),
    preview: vi.fn(async () => ({ preview, affectsUs, isCurrent: () => true })),
  };
  const { signal } = new AbortController();
  const instances = new Instances(() => [{ name: 'a', path: '.' }]);
  instances.lead('a', { previewer, priorityGate: new PriorityGate() });
  const shared = {
    forge,
    origin: platformOrigin(),
    instances,
    branch: 'main',
    pollMs: 1000,
    log: { info() {}, child: () => ({ info() {}, error() {} }) },
    stopping: signal,
    repository: { remoteTip: async () => 'base', fetchHeads: vi.fn() },
  };
  const tree = { revision: 'base', files: new Map(files.map((file) => [file, {}])) };
  const instance = { name: 'a', pullRequests: { autoMerge: true, mergeMethod: 'merge' } };
  const snapshot = { tree, catalog: { revision: 'base', instance } };
  const base = {
    snapshot,
    owners: await readOwners(tree),
    instances: instances.all.map((each) => ({ ...each, snapshot })),
  };
  const context = {
    ...shared,
    previewer: Object.assign(new FleetPreviewer(shared), { merge: previewer.merge }),
    access: new Access(forge),
    merger: new AutoMerger(shared),
  };
  // Each look is a new process's first.
  const look = () => new OpenPull({ ...context, access: new Access(forge) }, base).look({ ...pull });
  return { context, base, pull, forge, previewer, statuses, say, look };
}

test('a posting error shows in the status, and nothing is merged', async () => {
  const { forge, statuses, say, look } = await contextOf();
  await look();
  say('approver', '/lgtm\n/approve');
  forge.writeComment.mockRejectedValueOnce(new Error('body is too long'));
  await expect(look()).rejects.toThrow('body is too long');
  expect(statuses.get('tenantry/a/preview')).toMatchObject({
    state: 'failure',
    description: expect.stringContaining('body is too long'),
  });
  expect(forge.mergePull).not.toHaveBeenCalled();
  await look();
  expect(forge.mergePull.mock.calls).toEqual([[1, 'one', 'merge']]);
});

test('a merge whose answer is lost leaves the preview green', async () => {
  const { forge, statuses, say, look } = await contextOf();
  await look();
  say('approver', '/lgtm\n/approve');
  forge.mergePull.mockRejectedValueOnce(new Error('no answer'));
  await expect(look()).rejects.toThrow('no answer');
  expect(statuses.get('tenantry/a/preview').state).toBe('success');
});

test('two that end a preview together make one write', async () => {
  const { context, pull, forge, look } = await contextOf();
  await look();
  const read = () => Conversation.read(context, { ...pull, state: 'merged' });
  await Promise.all([await read(), await read()].map((conversation) => conversation.endPreview()));
  expect(forge.writeComment.mock.calls.map(([, body]) => body.includes('**Merged.**'))).toEqual([false, true]);
});

test('the note in our comment ties /ok-to-test to one head, across restarts', async () => {
  const { pull, previewer, say, look } = await contextOf({ fromFork: true });
  say('approver', '/ok-to-test');
  await look();
  expect(previewer.merge).not.toHaveBeenCalled();
  say('approver', '/ok-to-test');
  await look();
  pull.head = 'two';
  await look();
  await look();
  expect(previewer.merge.mock.calls.map(([{ head }]) => head)).toEqual(['one']);
});

test("a writer's branch is previewed while its head is checked, each thing is asked once, and a stranger's is not fetched", async () => {
  const { pull, forge, previewer, statuses, look } = await contextOf();
  const asked = ['canWrite', 'listComments', 'listPushes'].map((name) => vi.spyOn(forge, name));
  let answer;
  vi.spyOn(forge, 'getPull').mockReturnValueOnce(new Promise((resolve) => (answer = resolve)));
  const looking = look();
  await vi.waitFor(() => expect(previewer.preview).toHaveBeenCalled(), 30_000);
  expect([forge.writeComment.mock.calls, statuses.size]).toEqual([[], 0]);
  answer(pull);
  await looking;
  const counted = [...asked, forge.getPull, previewer.merge, previewer.preview, forge.writeComment];
  expect(counted.map(({ mock }) => mock.calls.length)).toEqual([1, 1, 0, 1, 1, 1, 1]);

  forge.canWrite.mockResolvedValue(false);
  await look();
  expect(previewer.merge).toHaveBeenCalledTimes(1);
});

test('a slow preview is announced, and ends although its base never stops moving', async () => {
  const { context, base, pull, previewer, statuses } = await contextOf();
  const previewed = await previewer.preview();
  const runs = [];
  previewer.preview.mockImplementation(
    (_change, { signal }) =>
      new Promise((resolve, reject) => {
        runs.push({ signal, end: () => resolve(previewed) });
        signal.addEventListener('abort', () => reject(signal.reason));
      }),
  );
  const open = new OpenPulls(context, new Backlog(context.instances.priorityGate), () => {});
  for (let commit = 1; commit <= 6; commit++) {
    open.rebase();
    const moved = { ...base };
    await vi.waitFor(() => {
      open.poll(moved, [pull]);
      expect(runs).toHaveLength(Math.min(commit, 3));
    }, 30_000);
  }
  expect(runs.map(({ signal }) => signal.aborted)).toEqual([true, true, false]);
  await vi.waitFor(() => expect(statuses.get('tenantry/a/preview')?.description).toBe('Previewing'), 30_000);
  runs[2].end();
  await vi.waitFor(() => expect(statuses.get('tenantry/a/preview').state).toBe('success'), 30_000);
  await open.abandon();
});

test('an approved one is merged only once its preview holds for the new base, which alone asks the forge nothing', async () => {
  const { context, base, pull, forge, previewer, statuses, say, look } = await contextOf();
  const previewed = await previewer.preview();
  await look();
  statuses.set('ci', { context: 'ci', state: 'pending' });
  say('approver', '/lgtm\n/approve');
  const options = { mustRead: false, letOthersOn() {} };
  let work = new OpenPull(context, base);
  await work.look(pull);
  function moved(revision) {
    const snapshot = { ...base.snapshot, tree: { ...base.snapshot.tree, revision } };
    return { ...base, snapshot, instances: base.instances.map((each) => ({ ...each, snapshot })) };
  }

  const asked = ['canWrite', 'getPull', 'listComments', 'listStatuses'].map((name) => vi.spyOn(forge, name));
  work = work.on(moved('second'));
  expect(work.isCheckDue).toBe(false);
  await work.attend(pull, options);
  expect(asked.flatMap(({ mock }) => mock.calls)).toEqual([]);

  statuses.set('ci', { context: 'ci', state: 'success' });
  context.repository.remoteTip = async () => 'third';
  previewer.preview.mockResolvedValueOnce({ ...previewed, preview: { ...previewed.preview, conflicts: ['file'] } });
  work = work.on(moved('third'));
  await work.attend(pull, options);
  expect([statuses.get('tenantry/a/preview').state, forge.mergePull.mock.calls]).toEqual(['failure', []]);

  context.repository.remoteTip = async () => 'fourth';
  await work.on(moved('fourth')).attend(pull, options);
  expect(forge.mergePull).toHaveBeenCalledOnce();
});

test.each([
  { waiting: 1, most: 50 },
  { waiting: 100, most: 5 * 240 },
])('an hour of polls checks $waiting that wait for CI at most $most times', async ({ waiting, most }) => {
  const { context, base, pull, forge, statuses, say, look } = await contextOf();
  await look();
  statuses.set('ci', { context: 'ci', state: 'pending' });
  say('approver', '/lgtm\n/approve');
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const pulls = Array.from({ length: waiting }, (_, index) => ({ ...pull, number: index + 1 }));
  const open = new OpenPulls({ ...context, pollMs: 15_000 }, new Backlog(new PriorityGate()), () => {});
  const [checks, looks] = [vi.spyOn(forge, 'listChecks'), vi.spyOn(forge, 'listComments')];
  for (let poll = 0; poll < 240; poll++) {
    open.poll(base, pulls);
    await new Promise(setImmediate);
    vi.advanceTimersByTime(15_000);
  }
  // Each look asks for them as well.
  const between = checks.mock.calls.length - looks.mock.calls.length;
  expect(between).toBeLessThanOrEqual(most);
  expect(between).toBeGreaterThan(waiting);
  await open.abandon();
});

test.each([
  { affectsUs: true, theirs: undefined, merges: 0 },
  { affectsUs: true, theirs: '1 to update', merges: 1 },
  { affectsUs: false, theirs: undefined, merges: 0 },
  { affectsUs: false, theirs: '1 to update', merges: 0 },
  { affectsUs: false, theirs: UNAFFECTED, merges: 1 },
])('beside another instance: %o', async ({ affectsUs, theirs, merges }) => {
  const { forge, statuses, say, look } = await contextOf({ affectsUs, files: ['a/tenantry.yaml', 'b/tenantry.yaml'] });
  if (theirs) statuses.set('b', { context: 'tenantry/b/preview', state: 'success', description: theirs });
  await look();
  say('approver', '/lgtm\n/approve');
  await look();
  expect(forge.mergePull).toHaveBeenCalledTimes(merges);
});

test('an instance that is left out holds up the merge until it has a preview', async () => {
  const { context, forge, statuses, say, look } = await contextOf();
  context.origin.leftOut = async () => ['down'];
  await look();
  say('approver', '/lgtm\n/approve');
  await look();
  expect(forge.writeComment.mock.lastCall[1]).toContain('a preview for `down`');
  expect(forge.mergePull).not.toHaveBeenCalled();
  statuses.set('tenantry/down/preview', { context: 'tenantry/down/preview', state: 'success', description: '' });
  await look();
  expect(forge.mergePull).toHaveBeenCalledOnce();
});

test("a file of a Source that a pull request adds is not linked to as the platform's", () => {
  const base = { tree: { files: new Map([['@own/dir/a.yaml', {}]]) }, catalog: { sources: new Map() } };
  const paths = ['new.yaml', '@own/dir/a.yaml', '@pay/app/a.yaml'].map((file) => platformOrigin().pathOf(file, base));
  expect(paths).toEqual(['new.yaml', '@own/dir/a.yaml', undefined]);
});
