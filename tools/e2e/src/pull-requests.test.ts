import { randomUUID } from 'node:crypto';
import { eventually, startSandbox } from '@tenantry/sandbox';
import { describeGitHub, describeGitLab, startGitHub, startGitLab } from '@tenantry/sandbox/forges';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { onGitea, onMock } from './testing/forges.ts';
import { createPeople, createReviewedProject, reviewedProjectOn } from './testing/pulls.ts';
import { configMap, tenant } from './testing/service.ts';
import { writesOf } from './testing/writes.ts';

// Only the merge queue's test has a webhook. The demo tells the first story with one.
let sandbox, people;
beforeAll(async () => {
  sandbox = await startSandbox();
  people = await createPeople(sandbox);
});
afterAll(() => sandbox.stop());

const projectOf = (settings, files) => createReviewedProject(sandbox, people, settings, files);
const quotaOf = async (name) =>
  (await sandbox.cluster.get(`/api/v1/namespaces/${name}/resourcequotas/${name}`))?.spec.hard.pods;
const valueOf = async (name) =>
  (await sandbox.cluster.get(`/api/v1/namespaces/default/configmaps/${name}`))?.data.value;
const maps = (value, ...names) =>
  Object.fromEntries(names.map((name) => [`${name}/map.json`, value && configMap(name, value)]));
const complaints = (service) => service.logs().filter(({ msg }) => msg.startsWith('cannot'));

/** Every mock's repository has the same path, so their instances pass for siblings. */
const SERVE = ['serve', '--confirm-target'];
const FORGES = {
  gitea: () => onGitea(sandbox, people),
  github: async () => onMock(sandbox, await startGitHub({ description: await describeGitHub() })),
  async gitlab() {
    const gitlab = await startGitLab({ description: await describeGitLab() });
    return onMock(sandbox, gitlab, gitlab.cloneUrl.replace(/\.git$/, ''));
  },
};

async function serveOn(forge) {
  const name = `story-${forge}`;
  const settings = { name, pullRequests: { autoMerge: true } };
  const project = await reviewedProjectOn(await FORGES[forge](), settings, { 't.yaml': tenant(name, 1) });
  const service = await project.start(SERVE);
  await project.commitStatus(project.first, 'apply', { status: 'success' });
  await service.counts('polls_total', 2);
  return { name, project, service };
}

async function preview({ name, project, service }) {
  const notes = await project.propose('notes', [{ 'NOTES.md': 'Touches no unit.\n' }]);
  const raise = await project.propose('raise', [{ 't.yaml': tenant(name, 2) }], {
    body: `Depends-On: #${notes.number}`,
  });
  await raise.shows('preview', `tenant/${name}`, 'ResourceQuota', '`/lgtm`', '`/approve` from approver');
  await raise.previewStatus({ status: 'success' });
  await notes.previewStatus({ status: 'success', description: 'No unit is affected' });
  return { name, project, service, notes, raise };
}

async function mergeAndRevert({ name, project, service, notes, raise }) {
  const { approver, author } = people;
  // Each obstacle gets a turn at being the only one.
  const ci = (state) => project.host.setStatus(raise.head, 'ci', state);
  await raise.review(approver, 'approved');
  await raise.shows('preview', 'to merge:** the merge of');
  await ci('failure');
  await notes.say(approver, '/lgtm\n/approve');
  await notes.merged();
  await raise.shows('preview', 'to merge:** a green ci');
  await raise.review(approver, 'changes-requested', '/hold until Monday');
  await ci('success');
  await raise.shows('preview', 'holds it (until Monday); an approving review from approver, who requested changes.');
  await raise.review(approver, 'approved');
  await raise.shows('preview', 'to merge:** `/hold cancel`, as approver holds it (until Monday).');
  await service.counts('polls_total', 2);
  expect((await raise.read()).mergedAs).toBeUndefined();

  await raise.say(author, '/hold cancel');
  await project.commitStatus(await raise.merged(), 'apply', { status: 'success' });
  const result = await raise.shows('result', 'Applied and healthy', `tenant/${name}`);
  expect(await quotaOf(name)).toBe('2');

  await service.stop();
  await raise.say(author, '/revert');
  const restarted = await project.start(SERVE);
  await raise.shows('reply', `/${raise.number + 1} to revert`);
  const revert = project.pull(raise.number + 1);
  await revert.review(approver, 'approved');
  await revert.shows('result', 'Applied and healthy');
  expect(await quotaOf(name)).toBe('1');
  expect(await raise.shows('preview', '**Merged.**', `tenant/${name}`)).not.toMatch(/Approved|Still needed/);
  expect([await raise.ours('result'), (await raise.ours('')).length]).toEqual([[result], 3]);
  expect([...complaints(service), ...complaints(restarted)]).toEqual([]);
}

// Side by side, as most of the time goes in waiting for polls and between writes.
test('on each forge a pull request is previewed, held back, merged, reported and reverted, across a restart', async () => {
  const served = await Promise.all(Object.keys(FORGES).map(serveOn));
  const writes = (await writesOf(sandbox.cluster)).length;
  const previewed = await Promise.all(served.map(preview));
  expect((await writesOf(sandbox.cluster)).slice(writes)).toEqual([]);
  await Promise.all(previewed.map(mergeAndRevert));
});

test("GitHub's merge queue gets a pull request, loses it to a hold, and is given the preview that it requires", async () => {
  const { approver } = people;
  const github = await startGitHub({ description: await describeGitHub() });
  const settings = { name: 'queue', pullRequests: { autoMerge: true }, prune: { confirmAbove: 1 } };
  const project = await reviewedProjectOn(
    await onMock(sandbox, github),
    settings,
    maps('1', 'qa', 'qb', 'qc', 'qd', 'qe'),
  );
  github.state.queueRequires = ['tenantry/queue/preview', 'ci'];
  // Only webhooks can wake it in time.
  const service = await project.start(SERVE, { TENANTRY_POLL: '1h', TENANTRY_WEBHOOK_SECRET: 'secret' });
  await project.commitStatus(project.first, 'apply', { status: 'success' });
  github.addWebhook(`${service.url}/webhook`, 'secret');
  const queued = () => github.state.queue.map(({ branch }) => github.store.tip(branch));

  const pull = await project.propose('queued', [maps(null, 'qa', 'qb')]);
  await pull.review(approver, 'approved', '/confirm-prune');
  await pull.shows('preview', 'its turn in the merge queue');
  await pull.review(approver, 'changes-requested', 'Not yet');
  await eventually(() => expect(queued()).toEqual([]));
  await pull.review(approver, 'approved');
  await eventually(() => expect(queued()).toHaveLength(1));
  const [commit] = queued();
  await project.commitStatus(commit, 'preview', { status: 'success' });
  await project.host.setStatus(commit, 'ci', 'success');
  await pull.shows('result', 'Applied and healthy');
  expect([await pull.merged(), await valueOf('qa'), complaints(service)]).toEqual([commit, undefined, []]);
});

test('an approval lapses for what changes after it, and whoever has pushed cannot say /lgtm', async () => {
  const { approver, author } = people;
  const project = await projectOf(
    { name: 'lapse', pullRequests: { autoMerge: true } },
    {
      ...maps('1', 'lapse-a', 'lapse-b'),
      'lapse-b/OWNERS': 'options: {no_parent_owners: true}\napprovers: [author]\n',
    },
  );
  await project.start(['serve']);
  const pull = await project.propose('lapse', [maps('2', 'lapse-a')]);
  await pull.shows('preview', '`/approve` from approver');
  await pull.say(approver, '/approve');
  await pull.shows('preview', 'to merge:** `/lgtm` from a reviewer.');

  /** Gitea notes a push in the background, and a comment from before that counts for the earlier head. */
  async function seen(head) {
    const timeline = async () => JSON.stringify(await project.api('GET', `/issues/${pull.number}/timeline`));
    await eventually(async () => expect(await timeline()).toContain(head));
    await pull.shows('preview', head.slice(0, 7));
  }
  await seen(await pull.push(maps('2', 'lapse-b')));
  await pull.shows('preview', 'a reviewer; `/approve` for lapse-b from author.');
  await pull.say(author, '/approve');
  await seen(await pull.push(maps('1', 'lapse-c')));
  await pull.say(approver, '/lgtm');
  await pull.shows('preview', 'to merge:** `/approve` from approver.');

  const change = { branch: 'lapse', content: btoa('More'), message: 'Add a note' };
  const { commit } = await project.api('POST', '/contents/NOTES.md', change, approver);
  await seen(commit.sha);
  await pull.say(approver, '/lgtm\n/approve');
  await pull.shows('reply', '`/lgtm` from approver is refused', 'they have pushed to');
  await pull.shows('preview', 'to merge:** `/lgtm` from a reviewer.');
  expect((await pull.read()).mergedAs).toBeUndefined();
});

test('/ok-to-test holds for one head, a moved base can conflict, and a restart repeats nothing', async () => {
  const { approver, outsider } = people;
  const project = await projectOf({ name: 'trust' }, maps('1', 'trusted'));
  const service = await project.start(['serve']);
  const previewed = () => service.logs().flatMap(({ msg, head }) => (msg === 'previewed' ? head : []));
  const fork = await project.propose('fork', [maps('from-a-fork', 'trusted')], { fork: true });
  await fork.previewStatus({ status: 'pending', description: 'Waiting for /ok-to-test' });
  await fork.say(outsider, '/ok-to-test');
  await fork.shows('reply', 'is refused: it needs write access');
  expect(previewed()).toEqual([]);

  await fork.say(approver, '/ok-to-test');
  await fork.shows('preview', 'from-a-fork');
  const second = await fork.push(maps('pushed-later', 'trusted'));
  await fork.shows('preview', second.slice(0, 7), 'waits for `/ok-to-test`');
  expect(previewed()).not.toContain(second);
  // Gitea notes a push a moment after it moves the ref, and a comment in between does not count.
  await eventually(async () =>
    expect(await project.api('GET', `/issues/${fork.number}/timeline`)).toContainEqual(
      expect.objectContaining({ type: 'pull_push', body: expect.stringContaining(second) }),
    ),
  );
  await fork.say(approver, '/ok-to-test\n/retest\n/help');
  await fork.shows('preview', 'pushed-later');

  await project.pushToMain('Meanwhile', maps('on-main', 'trusted'));
  await fork.shows('preview', 'conflict', 'trusted/map.json');
  await fork.previewStatus({ status: 'failure' });
  expect(await fork.ours('reply')).toHaveLength(3);
  await service.stop();

  const record = () =>
    Promise.all([project.api('GET', `/issues/${fork.number}/comments`), project.api('GET', `/statuses/${second}`)]);
  const before = await record();
  const restarted = await project.start(['serve']);
  await restarted.logged({ msg: 'previewed' });
  await restarted.counts('polls_total', 3);
  expect(await record()).toEqual(before);

  await project.api('PATCH', `/pulls/${fork.number}`, { state: 'closed' });
  expect(await fork.shows('preview', '**Closed without merging.**')).not.toContain('merging is up to you');
  await project.api('PATCH', `/pulls/${fork.number}`, { state: 'open' });
  expect(await fork.shows('preview', 'merging is up to you')).not.toContain('Closed');
  expect([...complaints(service), ...complaints(restarted)]).toEqual([]);
});

test('/confirm-prune counts before and after the merge, and merges made while Tenantry is down get results', async () => {
  const { approver, author } = people;
  const settings = { name: 'prune', prune: { confirmAbove: 1 }, rollback: { onFailure: 'pull-request' } };
  const project = await projectOf(settings, maps('1', 'pa', 'pb', 'pc', 'pd', 'pe', 'pf'));
  const service = await project.start(['serve']);
  await project.commitStatus(project.first, 'apply', { status: 'success' });
  const early = await project.propose('early', [maps(null, 'pa', 'pb')]);
  await early.shows('preview', '`/confirm-prune` from an approver');
  await early.say(author, '/confirm-prune');
  await early.shows('reply', 'it needs an approver');
  await early.say(approver, '/confirm-prune');
  await early.shows('reply', 'confirmed the deletions in manifests/pa, manifests/pb of');
  await early.previewStatus({ status: 'success' });
  await service.stop();

  const late = await project.propose('late', [maps(null, 'pc', 'pd')]);
  const rebased = await project.propose('rebased', [maps('2', 'pe'), maps('2', 'pf')]);
  await early.merge('merge');
  const held = await late.merge('squash');
  await rebased.merge('rebase');
  const restarted = await project.start(['serve']);
  await rebased.shows('result', 'Applied and healthy', 'manifests/pe', 'manifests/pf');
  await early.shows('result', 'Applied and healthy', 'manifests/pa');
  await early.shows('preview', '**Merged.**');
  await project.commitStatus(held, 'apply', { status: 'failure' });
  expect(await Promise.all(['pa', 'pb', 'pc', 'pd'].map(valueOf))).toEqual([undefined, undefined, '1', '1']);

  await late.say(approver, '/confirm-prune');
  await late.shows('reply', 'confirmed the deletions in manifests/pc, manifests/pd of');
  await late.shows('result', 'Applied and healthy');
  await project.commitStatus(held, 'apply', { status: 'success' });
  expect([await valueOf('pc'), await project.api('GET', '/pulls?state=open')]).toEqual([undefined, []]);
  expect([...complaints(service), ...complaints(restarted)]).toEqual([]);
});

test('a failing commit gets one revert, a revert gets none, and a held tip fails', async () => {
  const project = await projectOf({ name: 'undo', rollback: { onFailure: 'pull-request' } }, maps('1', 'undone'));
  const service = await project.start(['serve']);
  await project.commitStatus(project.first, 'apply', { status: 'success' });
  const invalid = (name) => ({ [`${name}/map.json`]: configMap(name, '2').replace('"value"', '"not a key"') });
  const bad = await project.pushToMain('Break it', invalid('undone'));
  await project.commitStatus(bad, 'apply', { status: 'failure', description: expect.stringContaining('Rollback') });
  await project.pull(1).previewStatus({ status: 'success' });
  await service.stop();

  // With its pull request closed and its branch gone, only the commit's status tells of the rollback.
  await project.api('PATCH', '/pulls/1', { state: 'closed' });
  await project.clone.push('origin', `:tenantry/revert/${bad.slice(0, 12)}`);
  const restarted = await project.start(['serve']);
  const revert = await project.pushToMain(
    `Revert "Something"\n\nThis reverts commit ${project.first}.`,
    invalid('other'),
  );
  await project.commitStatus(revert, 'apply', { status: 'failure' });
  await restarted.counts('polls_total', 3);
  const held = await project.pushToMain('Lose the settings', { 'tenantry.yaml': null });
  await project.commitStatus(held, 'apply', {
    status: 'failure',
    description: expect.stringContaining('Nothing is applied'),
  });
  expect(await project.api('GET', '/pulls?state=all')).toHaveLength(1);
});

test('a huge preview is cut to one comment with deletions first, and no Secret value shows', async () => {
  const canary = `canary-${randomUUID()}`;
  const secret = (name, stringData) =>
    JSON.stringify({ apiVersion: 'v1', kind: 'Secret', metadata: { name, namespace: 'default' }, stringData });
  const project = await projectOf(
    { name: 'huge' },
    { ...maps('1', 'doomed'), 's/s.json': secret('kept', { password: `${canary}-old` }) },
  );
  const service = await project.start(['serve', '--log-level', 'debug']);
  await project.commitStatus(project.first, 'apply', { status: 'success' });
  const bulk = Array.from({ length: 40 }, (_, index) => [
    `bulk/${index}.json`,
    configMap(`bulk-${index}`, Array.from({ length: 140 }, () => randomUUID()).join('\n')),
  ]);
  const huge = await project.propose('huge', [
    { ...Object.fromEntries(bulk), ...maps(null, 'doomed'), 's/s.json': secret('kept', { password: canary }) },
  ]);
  const body = await huge.shows('preview', 'doomed', 'bulk-0');
  expect(body.length).toBeLessThanOrEqual(65_535);
  expect(body).toMatch(/left out/i);
  expect(body.indexOf('default/doomed')).toBeLessThan(body.indexOf('bulk-0'));

  await huge.push({
    'number/s.json': secret('number', { password: canary, pin: 1234 }),
    'syntax/s.yaml': `apiVersion: v1\nkind: Secret\nmetadata: {name: syntax, namespace: default}\nstringData:\n  password: "${canary}\n`,
  });
  const failing = await huge.shows('preview', 'syntax/s.yaml');
  const commit = await huge.merge('merge');
  await project.commitStatus(commit, 'apply', { status: 'failure' });
  expect(await huge.ours('preview')).toHaveLength(1);
  const statuses = await Promise.all(
    [commit, (await huge.read()).head].map((sha) => project.api('GET', `/statuses/${sha}`)),
  );
  const published = [body, failing, ...(await huge.ours('')), JSON.stringify(statuses), service.output()].join();
  for (const form of [canary, btoa(canary).slice(0, 40)]) expect(published).not.toContain(form);
});
