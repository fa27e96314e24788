import { previewChange } from '@tenantry/pipeline';
import { createWorkingCopy, eventually } from '@tenantry/sandbox';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ADDONS } from '../../addons.ts';
import { GATES } from '../../gates.ts';
import { applySnapshot } from '../../apply.ts';
import { diffAgainstBase, diffSnapshot } from '../../diff.ts';
import { openChange, openSource } from '../../source/open-source.ts';
import { changesOf, type Files, statesOf, textOf, unitOf, useBench } from '../../testing/bench.ts';
import { follow } from '../../testing/follower.ts';
import {
  configMap,
  configMapPath,
  crd,
  deployment,
  flavor,
  namespace,
  tenant,
  volumeClaim,
} from '../../testing/objects.ts';

const bench = useBench();

/** A checkout whose main has been applied. */
async function checkout(name, files: Files, settings = {}) {
  const copy = await createWorkingCopy();
  onTestFinished(() => copy.remove());
  const origin = { source: copy.dir, network: bench.network };
  const texts = (changes) =>
    Object.fromEntries(Object.entries(changes).map(([path, content]) => [path, content && textOf(content)]));
  async function onMain(changes: Files, { apply = true } = {}) {
    if (await copy.git('branch', '--list', 'main')) await copy.git('checkout', '-q', 'main');
    await copy.commit('On main', texts(changes));
    if (!apply) return;
    const options = { renderer: bench.renderer, wait: false, timeoutMs: 0 };
    await bench.withCluster(async (cluster) => applySnapshot(await openSource(origin), { cluster, ...options }));
  }
  async function propose(changes: Files, message = 'Propose') {
    await copy.git('checkout', '-q', '-B', 'change', 'main');
    await copy.commit(message, texts(changes));
  }
  async function preview({ offline = false, base = 'main' } = {}) {
    await copy.git('checkout', '-q', 'change');
    const change = await openChange({ ...origin, base });
    const { renderer } = bench;
    return bench
      .withCluster((cluster) => diffAgainstBase(change, { renderer, cluster: offline ? undefined : cluster }))
      .finally(change.close);
  }
  await onMain({ 'tenantry.yaml': { name, ...settings }, ...files });
  return { copy, onMain, propose, preview };
}

test('only the affected units are rendered and planned, nothing is written, and a quota below use warns', async () => {
  const small = { flavorRef: { name: 'small' } };
  const repository = await checkout('affected', {
    'f.yaml': flavor('small', { quota: { pods: 10 } }),
    't.yaml': [tenant('one', small), tenant('two', small), tenant('apart')],
    'old/broken.yaml': tenant('broken', { flavorRef: { name: 'absent' } }),
  });
  const quota = await bench.sandbox.get('/api/v1/namespaces/one/resourcequotas/one');
  await bench.sandbox.request('PATCH', '/api/v1/namespaces/one/resourcequotas/one/status', {
    status: { hard: quota.spec.hard },
  });
  for (const name of ['a', 'b']) {
    const spec = {
      containers: [{ name, image: 'a:1' }],
      automountServiceAccountToken: false,
      serviceAccountName: 'ci',
    };
    await vi.waitFor(
      () =>
        bench.sandbox.kubectl(['create', '-f', '-'], {
          input: textOf({ apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace: 'one' }, spec }),
        }),
      60_000,
    );
  }
  await repository.propose({
    'f.yaml': flavor('small', { quota: { pods: 1, requests: { memory: '0.4Gi' }, limits: { memory: '5000M' } } }),
  });

  const render = vi.spyOn(bench.renderer, 'run');
  const writes = (await bench.sandbox.writes()).length;
  const preview = await repository.preview();
  expect(changesOf(preview)).toEqual(['update ResourceQuota one', 'update ResourceQuota two']);
  expect(render.mock.calls.flatMap(([batch]) => batch.items.map(({ unit }) => unit))).toEqual([
    'tenant/one',
    'tenant/two',
  ]);
  expect((await bench.sandbox.writes()).slice(writes)).toEqual([]);
  expect(preview.diagnostics.map(({ message }) => message.split(';')[0])).toEqual(
    expect.toSatisfy(
      (messages) =>
        messages.length === 3 && messages.includes('ResourceQuota one/one: pods would be 1, but 2 is in use'),
    ),
  );
  expect(changesOf(await repository.preview({ offline: true }))).toEqual(changesOf(preview));
});

test('the service asks only about objects that change or have drifted, with the same result, and its merge renders nothing', async () => {
  const sized = (pods) => ({ 'f.yaml': flavor('sized', { quota: { pods } }) });
  const tenants = ['quiet', 'edited'].map((name) => tenant(name, { flavorRef: { name: 'sized' } }));
  const service = await follow(bench, 'narrow', { ...sized(10), 't.yaml': tenants }, { drift: 'report' });
  const { view, isIntact } = service.reconciler;
  const touched = () => view.records.values().flatMap(({ inventory }) => inventory.filter((entry) => !isIntact(entry)));
  await bench.sandbox.request('PATCH', '/api/v1/namespaces/edited', { metadata: { labels: { name: 'by-hand' } } });
  await eventually(() => expect(service.unit('tenant/edited').drift).toHaveLength(1));
  await eventually(() => expect(touched()).toMatchObject([{ kind: 'Namespace', name: 'edited' }]));

  // The base is read lazily from the directory, so the change gets one of its own.
  const proposal = await bench.repository(
    'proposal',
    { ...sized(20), 't.yaml': tenants },
    { name: 'narrow', drift: 'report' },
  );
  const merge = { head: 'head', snapshot: await proposal.snapshot(), conflicts: [], changedPaths: ['f.yaml'] };
  const options = {
    gates: GATES,
    addons: ADDONS,
    base: await service.repository.snapshot(),
    merge,
    renderer: bench.renderer,
    cache: service.cache,
  };
  const render = vi.spyOn(bench.renderer, 'run').mockClear();
  const asked = () =>
    bench.proxy.requests(/^\w+ \S*\/namespaces\/quiet/).map(({ method, path }) => `${method} ${path}`);
  const before = asked().length;
  const preview = await previewChange({ ...options, live: { cluster: view.cluster, view, isIntact } });
  const quota = '/api/v1/namespaces/quiet/resourcequotas/quiet';
  expect(asked().slice(before)).toEqual([`GET ${quota}`, `PATCH ${quota}`]);
  expect(changesOf(preview)).toEqual([
    'update Namespace edited',
    'update ResourceQuota edited',
    'update ResourceQuota quiet',
  ]);
  expect(await previewChange({ ...options, live: { cluster: view.cluster, view } })).toEqual(preview);

  await service.commit(sized(20));
  expect((await bench.sandbox.get(quota)).spec.hard.pods).toBe('20');
  expect(render.mock.calls.flatMap(([batch]) => batch.items)).toHaveLength(2);

  // While a kind's watch is down, nothing is known of its objects.
  bench.proxy.hold(/^GET \/api\/v1\/resourcequotas\?/);
  bench.proxy.disconnect();
  await eventually(() => expect(touched().filter(({ kind }) => kind === 'ResourceQuota')).toHaveLength(2));
  bench.proxy.reset();
});

test('drift is marked apart, even within an object that the change edits', async () => {
  const objects = (a) => ({ 'a.yaml': [configMap('both', { a, b: '1' }), configMap('drifted'), configMap('lost')] });
  const repository = await checkout('marked', objects('1'));
  await bench.sandbox.request('PATCH', configMapPath('both'), { data: { b: 'by hand' } });
  await bench.sandbox.request('PATCH', configMapPath('drifted'), { data: { a: 'by hand' } });
  await bench.sandbox.request('DELETE', configMapPath('lost'));
  await repository.propose(objects('2'));

  const { changes } = unitOf(await repository.preview(), 'manifests/.');
  expect(changes.map(({ name, drift = false, before, after }) => [name, drift, before?.data, after.data])).toEqual([
    ['both', false, { a: '1', b: '1' }, { a: '2', b: '1' }],
    ['both', true, { a: '1', b: 'by hand' }, { a: '1', b: '1' }],
    ['drifted', true, { a: 'by hand' }, { a: '1' }],
    ['lost', true, undefined, { a: '1' }],
  ]);
});

test('the merge with the current base is planned, and a conflict is named', async () => {
  const repository = await checkout('merging', { 'a/a.yaml': configMap('mine'), 'b/b.yaml': configMap('theirs') });
  await repository.propose({ 'a/a.yaml': configMap('mine', { a: '2' }) });
  await repository.onMain({ 'b/b.yaml': configMap('theirs', { a: '2' }) });
  expect(changesOf(await repository.preview())).toEqual(['update ConfigMap mine']);
  expect(changesOf(await repository.preview({ base: 'main~1', offline: true }))).toEqual(['update ConfigMap mine']);

  await repository.onMain({ 'a/a.yaml': configMap('mine', { a: '3' }) }, { apply: false });
  expect(await repository.preview()).toMatchObject({ conflicts: ['a/a.yaml'], units: [] });
});

test('what the server’s admission and validation would refuse shows, and new namespaces are no obstacle', async () => {
  const enforcing = {
    ...namespace('enforcing'),
    metadata: { name: 'enforcing', labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } },
  };
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default', namespace: 'enforcing' } };
  const repository = await checkout('refusals', {
    'a.yaml': [enforcing, account],
    'web/a.yaml': deployment('selected'),
  });
  await repository.propose({
    'pod/a.yaml': {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'root', namespace: 'enforcing' },
      spec: { containers: [{ name: 'a', image: 'a:1' }] },
    },
    'web/a.yaml': { ...deployment('other'), metadata: deployment('selected').metadata },
    'new/a.yaml': [tenant('fresh'), configMap('inside', undefined, { namespace: 'fresh' })],
  });
  const preview = await repository.preview();
  expect(statesOf(preview)).toEqual({
    'manifests/new': 'Ready',
    'manifests/pod': 'Failed',
    'manifests/web': 'Blocked',
    'tenant/fresh': 'Ready',
  });
  expect(preview.diagnostics).toMatchObject([
    { file: 'new/a.yaml', code: 'no-ip-blocks' },
    { file: 'pod/a.yaml', message: expect.stringContaining('violates PodSecurity') },
    { code: 'immutable-field' },
  ]);
});

test('a mass removal shows as unconfirmed, live and offline, until its commit has the trailer', async () => {
  const repository = await checkout('confirming', { 'a.yaml': tenant('going-a'), 'b.yaml': tenant('going-b') });
  await repository.propose({ 'a.yaml': null, 'b.yaml': null });
  const [live, offline] = [await repository.preview(), await repository.preview({ offline: true })];
  expect([live.unconfirmed, offline.unconfirmed]).toEqual(Array(2).fill(['tenant/going-a', 'tenant/going-b']));
  const graces = (preview) =>
    unitOf(preview, 'tenant/going-a')
      .changes.map(({ kind, name, grace }) => `${kind} ${name} ${grace}`)
      .sort();
  expect(graces(offline)).toEqual(graces(live));

  await repository.propose({ 'a.yaml': null, 'b.yaml': null }, 'Remove\n\nTenantry-Prune: confirm');
  expect(statesOf(await repository.preview())).toEqual({ 'tenant/going-a': 'Retiring', 'tenant/going-b': 'Retiring' });
});

test('offline, a tenant or a release that the change leaves alone holds back only its own namespace', async () => {
  const files = {
    'tenant.yaml': tenant('beside'),
    'teams/beside/kept/a.yaml': configMap('kept', undefined, { namespace: 'beside' }),
    'teams/beside/going/a.yaml': configMap('of-team', undefined, { namespace: 'beside' }),
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
    'chart/templates/a.yaml': configMap('of-chart', undefined, { namespace: 'of-chart' }),
    'r.yaml': {
      apiVersion: 'tenantry.dev/v1alpha1',
      kind: 'Release',
      metadata: { name: 'beside', namespace: 'of-chart' },
      spec: { chart: './chart' },
    },
    'plain/a.yaml': configMap('of-platform', undefined, { namespace: 'of-chart' }),
    'space/a.yaml': namespace('of-chart'),
  };
  const repository = await checkout('beside', files, { teams: 'teams' });
  await repository.propose({ 'teams/beside/going/a.yaml': null, 'plain/a.yaml': null, 'space/a.yaml': null });
  const [live, offline] = [await repository.preview(), await repository.preview({ offline: true })];
  expect(changesOf(live)).toEqual(expect.arrayContaining(['delete ConfigMap of-platform', 'delete ConfigMap of-team']));
  expect([statesOf(offline), changesOf(offline)]).toEqual([statesOf(live), changesOf(live)]);
  for (const preview of [live, offline])
    expect(unitOf(preview, 'manifests/space').message).toMatch(
      /release\/of-chart\/beside still has ConfigMap of-chart$/,
    );

  await repository.onMain({ 'chart/templates/b.yaml': '{{ fail "broken" }}' }, { apply: false });
  await repository.propose({ 'r.yaml': null });
  expect((await repository.preview({ offline: true })).units).toMatchObject([
    { state: 'Retiring', message: expect.stringContaining('cannot be rendered on the base') },
  ]);
});

test('offline, a namespace that stays keeps its policies, also with no grace period', async () => {
  const files = { 't.yaml': tenant('lived-in'), 'a/a.yaml': configMap('stays', undefined, { namespace: 'lived-in' }) };
  const repository = await checkout('lived-in', files, { prune: { grace: '0s' } });
  await repository.propose({ 't.yaml': null });
  const [live, offline] = [await repository.preview(), await repository.preview({ offline: true })];
  expect(changesOf(live)).toContain('delete Namespace lived-in-admin');
  expect(changesOf(offline).sort()).toEqual(changesOf(live).sort());
});

test('offline, a resource keeps its namespace when its CRD leaves git', async () => {
  const widget = { apiVersion: 'dropped.example.org/v1', kind: 'Widget', metadata: { name: 'stays' } };
  const repository = await checkout('dropped-crd', { 'a.yaml': configMap('first') });
  await repository.onMain({ 'a.yaml': [crd('Widget', 'dropped.example.org'), widget] }, { apply: false });
  await repository.propose({ 'a.yaml': widget });
  expect(changesOf(await repository.preview({ offline: true })).join()).not.toContain('Widget');
});

test('a preview says that a namespace stays for the kept claim in it', async () => {
  const claim = volumeClaim('precious', { namespace: 'kept-for', annotations: { 'tenantry.dev/prune': 'disabled' } });
  const repository = await checkout('kept-for', {
    'a/a.yaml': [namespace('kept-for'), claim],
    'b.yaml': configMap('other'),
  });
  await repository.propose({ 'a/a.yaml': null });
  expect(unitOf(await repository.preview(), 'manifests/a').message).toBe(
    'not all is deleted: Namespace kept-for is kept because PersistentVolumeClaim kept-for/precious has tenantry.dev/prune: disabled',
  );
});

test('offline, a deletion waits or is left out just as it would be live', async () => {
  const { spec, ...head } = deployment('db');
  const claim = volumeClaim('data');
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: claim.spec }];
  const kept = configMap('kept', undefined, { annotations: { 'helm.sh/resource-policy': 'keep' } });
  const repository = await checkout('alike', {
    'stays/a.yaml': configMap('stays'),
    'plain/a.yaml': [
      { ...head, kind: 'StatefulSet', spec: { ...spec, volumeClaimTemplates } },
      namespace('kube-public'),
      configMap('disabled', undefined, { annotations: { 'tenantry.dev/prune': 'disabled' } }),
    ],
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
    'chart/templates/a.yaml': [kept, configMap('going')],
    'r.yaml': {
      apiVersion: 'tenantry.dev/v1alpha1',
      kind: 'Release',
      metadata: { name: 'app', namespace: 'default' },
      spec: { chart: './chart' },
    },
  });
  await repository.propose({ 'plain/a.yaml': null, 'r.yaml': null });
  for (const offline of [false, true]) {
    const changes = (await repository.preview({ offline })).units.flatMap((unit) => unit.changes);
    expect(changes.map(({ name, grace }) => `${name} ${grace ?? 'at once'}`)).toEqual(['db 24h', 'going at once']);
  }
});

test('a change to tenantry.yaml lets no deletion through, and a new name is refused', async () => {
  const repository = await checkout('settings', { 'a.yaml': tenant('graced') });
  await repository.onMain({ 'a.yaml': null });
  await repository.propose({ 'tenantry.yaml': { name: 'settings', prune: { grace: '0s' } } });
  const preview = await repository.preview();
  expect(changesOf(preview)).toEqual([]);
  expect(preview.diagnostics).toMatchObject([{ code: 'prune-guard-weakened' }]);

  await repository.propose({ 'tenantry.yaml': { name: 'renamed' } });
  expect((await repository.preview()).diagnostics).toMatchObject([{ code: 'instance-renamed' }]);
});

test("a team's change shows and confirms no removal of the platform's", async () => {
  const inTeam = (name) => configMap(name, {}, { namespace: undefined });
  const repository = await checkout(
    'scoped',
    {
      'crew.yaml': tenant('crew'),
      'a/a.yaml': configMap('scoped-a'),
      'b/b.yaml': configMap('scoped-b'),
      'teams/crew/a.yaml': inTeam('a'),
      'teams/crew/old/a.yaml': inTeam('old'),
    },
    { teams: './teams', prune: { confirmAbove: 0 } },
  );
  await repository.onMain({ a: null, b: null, 'teams/crew/broken.yaml': 'a: [' });
  await repository.propose({ 'teams/crew/broken.yaml': null, 'teams/crew/old': null });
  const preview = await repository.preview();
  expect(preview.units.map(({ id }) => id)).toEqual(['manifests/teams/crew', 'manifests/teams/crew/old']);
  expect(preview.unconfirmed).toEqual(['manifests/teams/crew/old']);
});

test.each([false, true])('a removed tenant that is marked to stay is left in place (offline: %s)', async (offline) => {
  const kept = tenant(`kept-${offline}`);
  kept.metadata.annotations = { 'tenantry.dev/prune': 'disabled' };
  const repository = await checkout(`kept-${offline}`, { 't.yaml': kept, 'other/a.yaml': configMap(`a-${offline}`) });
  await repository.propose({ 't.yaml': null });
  expect((await repository.preview({ offline })).units).toMatchObject([
    { state: 'Ready', message: expect.stringMatching(/^\d+ objects left in place, unmanaged$/), changes: [] },
  ]);
});

test('a unit is told its own commit, and its own file, line and cause', async () => {
  const copy = await createWorkingCopy();
  onTestFinished(() => copy.remove());
  const commit = (files) =>
    copy.commit('Change', Object.fromEntries(Object.entries(files).map(([path, each]) => [path, textOf(each)])));
  const options = { renderer: bench.renderer, wait: false, timeoutMs: 0 };
  async function onTip(work) {
    const snapshot = await openSource({ source: copy.dir, ref: 'main', network: bench.network });
    return bench.withCluster((cluster) => work(snapshot, { cluster, ...options })).finally(snapshot.close);
  }
  const service = (port) => `apiVersion: v1
kind: Service
metadata: {name: credited, namespace: default}
spec:
  ports:
    - {name: a, port: 1}
    - name: b
      ${port}
`;
  const [first, second] = [textOf(tenant('credit-a')), textOf(tenant('credit-b'))];
  await commit({
    'tenantry.yaml': 'name: credits',
    'one.yaml': first,
    'two.yaml': second,
    'a/a.yaml': configMap('credit'),
  });
  await onTip(applySnapshot);

  const revisions = [
    await commit({ 'a/a.yaml': configMap('credit', { changed: 'yes' }) }),
    await commit({ 'b/a.yaml': service('port: 70000') }),
    await commit({ 'c/a.yaml': service('port: 2\n      prot: TCP').replace('credited', 'misspelt') }),
    await commit({ 'one.yaml': `${first}x: [\n` }),
    await commit({ 'two.yaml': `a: b: c\n${second}` }),
  ];
  await commit({ 'README.md': 'Changes no unit.' });
  const messages = [
    '',
    expect.stringMatching(/^b\/a.yaml:8: .*70000/),
    expect.stringMatching(/^c\/a.yaml:9: .*prot/),
    expect.stringMatching(/one.yaml:\d+: not valid YAML/),
    expect.stringContaining('two.yaml:1: not valid YAML'),
  ];
  const ids = ['manifests/a', 'manifests/b', 'manifests/c', 'tenant/credit-a', 'tenant/credit-b'];
  const planned = await onTip(diffSnapshot);
  expect(ids.slice(1).map((id) => unitOf(planned, id).message)).toEqual(messages.slice(1));
  const applied = await onTip(applySnapshot);
  expect(ids.map((id) => unitOf(applied, id).message)).toEqual(messages);
  expect(ids.map((id) => unitOf(applied, id).revision)).toEqual(revisions);
  expect(applied.diagnostics).toContainEqual(expect.objectContaining({ file: 'b/a.yaml', line: 8 }));
});
