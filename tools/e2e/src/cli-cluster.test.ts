import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  createTempDirectory,
  createWorkingCopy,
  eventually,
  freePort,
  startApiProxy,
  startCluster,
  startGitea,
} from '@tenantry/sandbox';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { finished, startTenantry, tenantry } from './testing/cli.ts';

let cluster;

beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => cluster?.stop());

// Each test then sees its own instances only.
afterEach(async () => {
  for (const records of ['units', 'instances']) {
    await cluster.request('DELETE', `/apis/tenantry.dev/v1alpha1/namespaces/tenantry-system/${records}`);
  }
});

function run(args, cwd, env = {}) {
  return tenantry(args, { cwd, env: { KUBECONFIG: cluster.productKubeconfig, ...env } });
}

async function repositoryOf(files, options) {
  const repository = await createWorkingCopy(options);
  onTestFinished(repository.remove);
  await repository.write(files);
  return repository;
}

function configMap(name) {
  return `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}, namespace: default}\n`;
}

/** No kubelet runs, so it never becomes healthy. */
function deployment(name) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name, image: 'example.org/web' }] } };
  const spec = { selector: { matchLabels: labels }, template };
  return JSON.stringify({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name, namespace: 'default' }, spec });
}

const statesOf = ({ json }) => Object.fromEntries(json.units.map(({ id, state }) => [id, state]));

test('a newcomer goes from init to status, and changes a quota', async () => {
  const repository = await repositoryOf({});
  const { dir } = repository;
  await run(['init', '--name', 'platform'], dir);
  expect(await run(['status', '-o', 'json'], dir)).toMatchObject({ code: 0, json: { units: [] } });
  expect(await run(['diff'], dir)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('+ create Namespace example'),
  });
  expect(await cluster.writes()).toEqual([]);

  const ready = { 'manifests/manifests': 'Ready', 'tenant/example': 'Ready' };
  const applied = await run(['apply', '--wait', '-o', 'json'], dir);
  expect([applied.code, statesOf(applied)]).toEqual([0, ready]);
  expect(await cluster.get('/api/v1/namespaces/example/configmaps/welcome')).toBeDefined();
  expect(statesOf(await run(['status', '-o', 'json'], dir))).toEqual(ready);
  expect(await run(['diff'], dir)).toMatchObject({
    code: 0,
    stdout: 'No changes. 2 Ready.\n',
    stderr: expect.stringMatching(/^Context: \S+ \(https:\S+\)\n$/),
  });

  const tenant = await readFile(join(dir, 'tenants/example.yaml'), 'utf8');
  await repository.write({ 'tenants/example.yaml': tenant.replace('pods: 20', 'pods: 30') });
  expect((await run(['diff'], dir)).stdout).toMatch(/- +pods: "20"\n +\+ +pods: "30"/);
  const quota = { action: 'update', apiVersion: 'v1', kind: 'ResourceQuota', namespace: 'example', name: 'example' };
  for (const [command, code] of Object.entries({ diff: 1, apply: 0 })) {
    const changed = await run([command, '-o', 'json', '--unit', 'tenant/example'], dir);
    expect(changed.code).toBe(code);
    expect(changed.json).toEqual({
      revision: expect.any(String),
      units: [{ id: 'tenant/example', state: 'Ready', message: '', changes: [quota] }],
      diagnostics: [],
    });
  }
});

test('apply and run refuse an old checkout, and name the context', async () => {
  const repository = await repositoryOf({ 'tenantry.yaml': 'name: stale', 'old/a.yaml': configMap('old') });
  await repository.commit('Start');
  await repository.commit('Add', { 'new/a.yaml': configMap('new') });
  await run(['apply'], repository.dir);
  await repository.git('checkout', 'HEAD~1');
  const written = await cluster.writes();
  for (const command of [['apply'], ['run', 'play/any']]) {
    const { code, stderr } = await run(command, repository.dir);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/^Context: .*\nerror: .* --confirm-target to go back/)]);
  }
  expect(await cluster.writes()).toEqual(written);
  expect((await run(['apply', '--confirm-target'], repository.dir)).stdout).toContain('deleted ConfigMap default/new');
});

test('an apply that is overtaken stops at once, and lists what it has written', async () => {
  const proxy = await startApiProxy(cluster);
  onTestFinished(() => proxy.stop());
  const { dir } = await repositoryOf({ 'tenantry.yaml': 'name: overtaken', 'a.yaml': configMap('half-done') });
  const records = '/apis/tenantry.dev/v1alpha1/namespaces/tenantry-system';
  async function overtake() {
    for (const plural of ['instances', 'units']) {
      const [object] = (await cluster.get(`${records}/${plural}`)).items;
      const status = { ...object.status, sync: object.status.sync + 1, revision: 'another' };
      await cluster.request('PUT', `${records}/${plural}/${object.metadata.name}`, { ...object, status });
    }
  }
  const write = proxy.intercept(/^PATCH .*half-done(?!.*dryRun)/, overtake);
  const { code, stderr } = await run(['apply'], dir, { KUBECONFIG: proxy.kubeconfig });
  expect([code, write.hits]).toEqual([2, 1]);
  // The first apply to a cluster also writes CRDs.
  expect(stderr).toMatch(
    /^This command has changed the cluster:\n(?: {2}wrote customresourcedefinitions\S+\n)* {2}wrote configmaps\/half-done in default\n/m,
  );
  expect(stderr).toContain('error: something else is syncing');
});

test('a Blocked unit makes diff exit 2, and apply and status exit 1', async () => {
  const { dir } = await repositoryOf({
    'tenantry.yaml': 'name: mixed',
    'good/a.yaml': configMap('good'),
    'bad/a.yaml': configMap('bad').replace('v1', 'v9'),
  });
  for (const [command, code] of Object.entries({ diff: 2, apply: 1, status: 1 })) {
    const done = await run([command, '-o', 'json'], dir);
    expect([done.code, statesOf(done)]).toEqual([code, { 'manifests/bad': 'Blocked', 'manifests/good': 'Ready' }]);
  }
  expect(await run(['status', '--unit', 'manifests/good'], dir)).toMatchObject({ code: 0 });
});

test('diff and apply refuse to run without tenantry.yaml, or without a cluster', async () => {
  const server = `https://127.0.0.1:${await freePort()}`;
  const { dir } = await repositoryOf({
    'a.yaml': configMap('stray'),
    'prod/tenantry.yaml': 'name: prod',
    kubeconfig: (await readFile(cluster.productKubeconfig, 'utf8')).replace(cluster.server, server),
  });
  for (const command of ['diff', 'apply']) {
    expect(await run([command], dir)).toMatchObject({ code: 2, stderr: expect.stringContaining('tenantry.yaml') });
    const unreachable = await run([command, '--path', 'prod', '--kubeconfig', 'kubeconfig'], dir);
    expect(unreachable).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/^Context: .*\nerror: .*127\.0\.0\.1.*\n$/),
    });
  }
});

test('status finds the instance that is meant', async () => {
  const { dir } = await repositoryOf({
    'east/tenantry.yaml': 'name: east',
    'east/e/a.yaml': configMap('east'),
    'west/tenantry.yaml': 'name: west',
    'west/w/a.yaml': configMap('west'),
  });
  await run(['apply', '--path', 'east'], dir);
  expect((await run(['status'], dir)).stdout).toContain('Instance east: 1 Ready.');
  expect(await run(['status', '--path', 'west'], dir)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('east'),
  });

  await run(['apply', '--path', 'west', '--confirm-target'], dir);
  expect(await run(['status'], dir)).toMatchObject({ code: 2, stderr: expect.stringContaining('east, west') });
  expect((await run(['status', '--instance', 'east'], dir)).stdout).toContain('Instance east');
  expect((await run(['status', '--path', 'west'], dir)).stdout).toContain('Instance west');
  expect((await run(['status'], join(dir, 'west'))).stdout).toContain('Instance west');
});

test('a mass removal takes --confirm-prune', async () => {
  const files = { 'tenantry.yaml': 'name: mass', 'a/a.yaml': configMap('mass-a'), 'b/b.yaml': configMap('mass-b') };
  const repository = await repositoryOf(files);
  const live = () => cluster.get('/api/v1/namespaces/default/configmaps/mass-a');
  await run(['apply'], repository.dir);
  await repository.write({ a: null, b: null });

  expect(await run(['apply'], repository.dir, { TENANTRY_CONFIRM_PRUNE: 'false' })).toMatchObject({ code: 1 });
  const planned = await run(['diff', '--confirm-prune'], repository.dir);
  expect(planned).toMatchObject({ code: 1, stdout: expect.stringContaining('- delete ConfigMap default/mass-a') });
  expect(await live()).toBeDefined();
  expect(await run(['apply', '--confirm-prune'], repository.dir)).toMatchObject({ code: 0 });
  expect(await live()).toBeUndefined();
});

test('only --wait fails a unit that is not healthy in time', async () => {
  const { dir } = await repositoryOf({ 'tenantry.yaml': 'name: slow', 'web.json': deployment('slow') });
  const unhurried = await run(['apply', '-o', 'json'], dir);
  expect([unhurried.code, statesOf(unhurried)]).toEqual([0, { 'manifests/.': 'Progressing' }]);
  const late = await run(['apply', '-o', 'json', '--wait', '--timeout', '1s'], dir);
  expect([late.code, statesOf(late)]).toEqual([1, { 'manifests/.': 'Failed' }]);
});

test('a private git URL takes a token, and SIGINT ends a wait with no temporary files left', async () => {
  const [gitea, temp] = await Promise.all([startGitea(), createTempDirectory('cli')]);
  onTestFinished(() => Promise.all([gitea.stop(), temp.remove()]));
  const { url } = await gitea.createRepository('platform');
  const repository = await repositoryOf({}, { remote: url, token: gitea.token });
  const first = await repository.commit('First', { 'tenantry.yaml': 'name: remote', 'a.yaml': configMap('remote') });
  await repository.git('tag', 'v1');
  await repository.commit('Second', { 'web.json': deployment('remote') });
  await repository.push('origin', 'main', 'v1');

  const refused = await run(['check', url], temp.path, {
    TENANTRY_GIT_TOKEN: 'canary',
    TENANTRY_FORGE_TOKEN: gitea.token,
  });
  expect(refused.code).toBe(2);
  expect(refused.stderr).not.toContain('canary');
  const env = { KUBECONFIG: cluster.productKubeconfig, TENANTRY_FORGE_TOKEN: gitea.token, TMPDIR: temp.path };
  expect(await run(['apply', url, '--ref', 'v1', '-o', 'json'], temp.path, env)).toMatchObject({
    code: 0,
    json: { revision: first, units: [{ changes: [{ action: 'create', name: 'remote' }] }] },
  });

  const child = startTenantry(['apply', url, '--wait'], { env });
  const interrupted = finished(child);
  await eventually(async () => {
    expect(await cluster.get('/apis/apps/v1/namespaces/default/deployments/remote')).toBeDefined();
  });
  child.kill('SIGINT');
  expect(await interrupted).toMatchObject({ code: 130, stdout: '' });
  expect(await readdir(temp.path)).toEqual([]);
});

test('import writes a release without its secret value, prints that on request, and overwrites nothing', async () => {
  const chart = { metadata: { name: 'app', version: '1.0.0' } };
  const record = { name: 'web', info: { status: 'deployed' }, chart, config: { password: 'open-sesame' } };
  await cluster.request('POST', '/api/v1/namespaces/default/secrets', {
    metadata: { name: 'sh.helm.release.v1.web.v1', labels: { owner: 'helm', name: 'web', version: '1' } },
    stringData: { release: btoa(JSON.stringify(record)) },
  });
  const directory = await createTempDirectory('import');
  onTestFinished(directory.remove);
  const args = ['import', 'moved', '--releases', 'default/web'];

  const first = await run(args, directory.path);
  expect(first.stdout).toContain('tenantry import --print-secrets --releases default/web | kubectl create -f -');
  const written = await readFile(join(directory.path, 'moved/releases/default.web.yaml'), 'utf8');
  expect(written).toContain('name: web-imported-values');
  expect(first.stdout + written).not.toContain('open-sesame');
  expect((await run(args, directory.path)).stderr).toContain('exists already, so nothing was written');
  expect((await run([...args, '--print-secrets'], directory.path)).stdout).toContain(btoa('password: open-sesame\n'));
});

test('prune lists what waits, and deletes it only with --yes or a yes at a terminal', async () => {
  const secret = (name) =>
    `{apiVersion: v1, kind: Secret, metadata: {name: ${name}, namespace: default, annotations: {tenantry.dev/generated: "true"}}}`;
  const repository = await repositoryOf({
    'tenantry.yaml': 'name: waiting\n',
    'a.yaml': configMap('waiting'),
    'asked/a.yaml': secret('asked'),
    'told/a.yaml': secret('told'),
  });
  await run(['apply'], repository.dir);
  await repository.write({ 'asked/a.yaml': null, 'told/a.yaml': null });
  await run(['apply'], repository.dir);
  const exists = async (name) => Boolean(await cluster.get(`/api/v1/namespaces/default/secrets/${name}`));

  const listed = await run(['prune', 'manifests/told'], '/');
  expect(listed.stdout).toContain('- Secret default/told (loses its generated values)\nNothing was deleted');
  expect([listed.code, await exists('told')]).toEqual([0, true]);
  expect((await run(['prune', 'manifests/told', '--yes'], '/')).stdout).toContain('manifests/told: deleted 1 object');
  expect([await exists('told'), await exists('asked')]).toEqual([false, true]);

  const NODE_OPTIONS = '--import=data:text/javascript,process.stdin.isTTY=true';
  const env = { KUBECONFIG: cluster.productKubeconfig, NODE_OPTIONS };
  for (const answer of ['', 'y']) {
    const child = startTenantry(['prune', 'manifests/asked'], { cwd: '/', env });
    child.stdin.end(`${answer}\n`);
    expect(await finished(child)).toMatchObject({ code: 0, stderr: expect.stringContaining('Delete 1 object now?') });
    expect(await exists('asked')).toBe(answer !== 'y');
  }
});

test('suspend and resume need only the cluster, and the reason stays text', async () => {
  const { dir } = await repositoryOf({ 'tenantry.yaml': 'name: halted\n', 'a/a.yaml': configMap('halted') });
  await run(['apply'], dir);
  expect(await run(['suspend'], '/')).toMatchObject({ code: 2, stderr: expect.stringContaining('--all') });
  expect((await run(['suspend', '--all', '--reason', 'red \x1b[31m'], '/')).stdout).toContain('red \\u001b[31m');
  const { units } = (await run(['status', '-o', 'json'], '/')).json;
  expect(units).toMatchObject([{ suspension: { by: 'tenantry', reason: 'red \x1b[31m' } }]);
  expect(await run(['resume', 'manifests/a'], '/')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('stays'),
  });
  expect(await run(['resume', '--all'], '/')).toMatchObject({ code: 0, stdout: expect.stringContaining('resumed') });
});
