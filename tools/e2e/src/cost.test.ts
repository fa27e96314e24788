import { once } from 'node:events';
import { createServer } from 'node:net';
import { eventually, startCluster, startRedis } from '@tenantry/sandbox';
import { startGitLab } from '@tenantry/sandbox/forges';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { onMock } from './testing/forges.ts';
import { reviewedProjectOn } from './testing/pulls.ts';
import { configMap } from './testing/service.ts';

let sandbox;
beforeAll(async () => {
  const [cluster, redis] = await Promise.all([startCluster({ controllers: false }), startRedis()]);
  sandbox = { cluster, redis };
});
afterAll(() => Promise.all([sandbox.cluster.stop(), sandbox.redis.stop()]));

/** Every mock's repository has the same path, so their instances pass for siblings. */
const SERVE = ['serve', '--confirm-target'];
const POLL = { TENANTRY_POLL: '250ms' };

test('open pull requests cost a commit no request, unless it or the cluster changes their previews', async () => {
  const gitlab = await startGitLab();
  const { requests, store } = gitlab;
  gitlab.limits.length = 0;
  const files = { 'shared/a.json': configMap('shared-a', '1'), 'shared/b.json': configMap('shared-b', '1') };
  const project = await reviewedProjectOn(await onMock(sandbox, gitlab), { name: 'cost' }, files);
  const affected = await project.propose('affected', [{ 'shared/a.json': configMap('shared-a', '2') }]);
  const count = 12;
  for (let index = 1; index < count; index++)
    await project.propose(`open-${index}`, [{ [`open-${index}/a.json`]: configMap(`open-${index}`, '1') }]);
  // GitLab's timestamps hide what happens within a minute, which takes requests of its own.
  const clock = setInterval(() => store.advanceClock(80_000), 50);
  onTestFinished(() => clearInterval(clock));

  requests.length = 0;
  const service = await project.start(SERVE, POLL);
  const made = (pattern: RegExp) => requests.filter(({ line }) => pattern.test(line)).map(({ line }) => line);
  const heads = store.pulls.map(({ head }) => head).join('|');
  const aboutPulls = () => made(new RegExp(`merge_requests/\\d|${heads}|graphql|members`));
  /** Until they have all been previewed, and the service has had time for a second look. */
  async function settled(base: string) {
    await project.commitStatus(base, 'apply', { status: 'success' });
    await eventually(() => {
      const previewed = service
        .logs()
        .flatMap((line) => (line.msg === 'previewed' && line.base === base ? line.pull : []));
      expect(new Set(previewed).size).toBe(count);
    });
    let before;
    do {
      before = aboutPulls().length;
      await service.counts('polls_total', 8);
    } while (aboutPulls().length > before);
  }
  await settled(project.first);
  expect(made(/members/)).toHaveLength(1);
  // Each poll of the branch asks for its refs, too.
  expect(made(/git-upload-pack/).length - (await service.metric('polls_total'))).toBeLessThan(count);

  requests.length = 0;
  await settled(
    await project.pushToMain('Unrelated', { 'README.md': 'Text', 'other/a.json': configMap('other', '1') }),
  );
  expect(aboutPulls()).toEqual([]);

  await project.pushToMain('Related', { 'shared/a.json': configMap('shared-a', '3') });
  await affected.shows('preview', 'conflict');
  await project.pushToMain('Back', files);
  await affected.previewStatus({ status: 'success' });
  expect(new Set(made(/^(PUT|POST) .*\/notes/))).toEqual(new Set([expect.stringContaining('/merge_requests/1/')]));

  const suspend = await project.start(['suspend', 'manifests/shared', '--instance', 'cost', '--reason', 'Repairs']);
  await suspend.exited;
  await affected.shows('preview', 'until it is resumed');
});

test('an admission webhook that hangs for one namespace does not hold up a commit for another', async () => {
  const { cluster } = sandbox;
  const calls = [];
  let hangs = false;
  const webhook = createServer((socket) => (hangs ? calls.push(socket.resume()) : socket.destroy()));
  await once(webhook.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void webhook.close());
  await cluster.kubectl(['create', 'namespace', 'guarded']);
  const guarded = (value) => ({ 'guarded/a.json': configMap('guarded', value).replace('default', 'guarded') });
  const project = await reviewedProjectOn(await onMock(sandbox, await startGitLab()), { name: 'hang' }, guarded('1'));
  const service = await project.start(SERVE, POLL);
  await service.synced(project.first);

  const path = '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations';
  await cluster.request('POST', path, {
    metadata: { name: 'hangs' },
    webhooks: [
      {
        name: 'hangs.example.org',
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
        timeoutSeconds: 30,
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'guarded' } },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['*'], resources: ['configmaps'] }],
        clientConfig: { url: `https://127.0.0.1:${webhook.address().port}` },
      },
    ],
  });
  const probe = () => cluster.kubectl(['create', 'configmap', 'probe', '-n', 'guarded', '--dry-run=server']);
  await eventually(() => expect(probe()).rejects.toThrow('failed calling webhook'));
  hangs = true;
  const stuck = await project.pushToMain('Hangs', guarded('2'));
  await eventually(() => expect(calls).toHaveLength(1));

  const unrelated = await project.pushToMain('Unrelated', { 'free/a.json': configMap('free', '1') });
  await project.commitStatus(unrelated, 'apply', { status: 'success' });
  await project.commitStatus(stuck, 'apply', { status: 'pending' });
  expect(calls.map(({ destroyed }) => destroyed)).toEqual([false]);

  await cluster.request('DELETE', `${path}/hangs`);
  hangs = false;
  for (const socket of calls) socket.destroy();
  await project.commitStatus(stuck, 'apply', { status: 'success' });
  expect((await cluster.get('/api/v1/namespaces/guarded/configmaps/guarded')).data.value).toBe('2');
  expect(service.logs().filter(({ msg }) => msg.startsWith('cannot'))).toEqual([]);
});
