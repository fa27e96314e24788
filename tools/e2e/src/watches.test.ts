import { once } from 'node:events';
import { cp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createTempDirectory, eventually, startSandbox } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startTenantry, tenantry } from './testing/cli.ts';
import { createProject } from './testing/service.ts';

const EXAMPLE = new URL('../../../examples/ansible', import.meta.url);
const ID = 'watch/Website.example.org';
const WEBSITES = '/apis/example.org/v1/namespaces/websites/websites';
const CRD = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/websites.example.org';

let sandbox;
beforeAll(async () => void (sandbox = await startSandbox()));
afterAll(() => sandbox.stop());

const get = (path) => sandbox.cluster.get(path);
const pagePath = (name) => `/api/v1/namespaces/websites/configmaps/${name}`;
const listingOf = (name) => get(`/api/v1/namespaces/dns/configmaps/website.websites.${name}`);
const create = (name) =>
  sandbox.cluster.request('POST', WEBSITES, {
    apiVersion: 'example.org/v1',
    kind: 'Website',
    metadata: { name },
    spec: { pageTitle: '{{ 6 * 7 }}' },
  });

async function copyOperator(directory) {
  await cp(EXAMPLE, directory, { recursive: true });
  await rm(join(directory, 'plays'), { recursive: true });
}

test('the service runs an operator from git, and removing it leaves nothing unexplained', async () => {
  const project = await createProject(sandbox);
  await copyOperator(project.clone.dir);
  await project.push('Add the operator');
  const first = await project.start(['serve']);
  await eventually(async () => expect(await get(`${WEBSITES}/handbook`)).toBeDefined());
  await create('blog');

  await eventually(async () => {
    const { status } = await get(`${WEBSITES}/handbook`);
    expect(status.url).toBe('http://handbook.websites.svc:8080');
    expect(status.conditions).toContainEqual(expect.objectContaining({ type: 'Successful', status: 'True' }));
  });
  await eventually(async () => expect(await listingOf('blog')).toBeDefined());
  expect((await get(pagePath('blog'))).data['index.html']).toBe('<h1>{{ 6 * 7 }}</h1>');
  await project.status('automation', `${ID}.yaml`, 'state: Ready');

  // A restart runs nothing, so only the deletion can bring the page back.
  const unchanged = `watch_runs_total{unit="${ID}",result="unchanged"}`;
  for (const name of ['handbook', 'blog'])
    await first.logged({ object: `Website websites/${name}`, result: 'succeeded' });
  await first.stop('SIGTERM');
  const service = await project.start(['serve']);
  await service.ready();
  await eventually(async () => expect(await service.metric(unchanged)).toBeGreaterThan(2));
  expect(service.logs().filter(({ msg }) => msg === 'watch ran')).toEqual([]);
  const page = await get(pagePath('handbook'));
  expect(page.metadata.ownerReferences).toMatchObject([{ kind: 'Website', name: 'handbook' }]);
  await sandbox.cluster.request('DELETE', pagePath('handbook'));
  await eventually(async () => expect((await get(pagePath('handbook'))).metadata.uid).not.toBe(page.metadata.uid));

  const removal = {
    'operator/watches.yaml': null,
    'websites/handbook.yaml': null,
  };
  await project.push('Remove the watch and a site', removal);
  // Its finalizer makes it wait for the grace period, which the command ends beside the service.
  await project.status('automation', 'manifests/websites.yaml', 'state: Retiring', 'will be deleted from');
  const env = { KUBECONFIG: sandbox.cluster.productKubeconfig };
  expect(await tenantry(['prune', 'manifests/websites', '--yes'], { env })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('- Website websites/handbook (loses what its finalizer cleans up)'),
  });
  await eventually(async () => expect(await get(`${WEBSITES}/handbook`)).toBeUndefined());
  expect(await listingOf('handbook')).toBeUndefined();
  await project.status('automation', `${ID}.yaml`, 'state: Retiring', 'websites/blog', 'example.org/unlist', 'kubectl');

  await sandbox.cluster.request('DELETE', `${WEBSITES}/blog`);
  await project.clone.git('revert', '--no-edit', 'HEAD');
  await project.clone.push();
  await create('wiki');
  await eventually(async () => expect(await get(`${WEBSITES}/blog`)).toBeUndefined());
  expect(await listingOf('blog')).toBeUndefined();

  // The wiki is not in git, and goes with its CRD and namespace once that is confirmed.
  await eventually(async () => expect([await listingOf('handbook'), await listingOf('wiki')]).not.toContain(undefined));
  await service.synced(
    await project.push('Wait no more', { 'tenantry.yaml': 'name: automation\nprune: {grace: 0s}\n' }),
  );
  await project.push('Remove the whole operator\n\nTenantry-Prune: confirm', {
    ...removal,
    'cluster/websites.yaml': null,
  });
  await eventually(async () => expect(await get(CRD)).toBeUndefined());
  expect([await listingOf('handbook'), await listingOf('wiki')]).toEqual([undefined, undefined]);
  await eventually(async () =>
    expect(await sandbox.cluster.kubectl(['get', 'units', '-n', 'tenantry-system', '-o', 'name'])).not.toContain(
      'watch',
    ),
  );
  expect(await service.stop('SIGTERM')).toMatchObject({ code: 0 });
});

test('run --once tells of failure, and run reloads until it is interrupted', async () => {
  const directory = await createTempDirectory('watch');
  onTestFinished(() => directory.remove());
  const options = { cwd: directory.path, env: { KUBECONFIG: sandbox.cluster.productKubeconfig, WANTED: 'local-only' } };
  const write = (file, text) => writeFile(join(directory.path, file), text);
  const play = (task) => write('play.yml', `- hosts: localhost\n  gather_facts: false\n  tasks:\n    - ${task}\n`);
  await write(
    'watches.yaml',
    "- {version: v1, kind: ConfigMap, playbook: play.yml, manageStatus: false, selector: {matchLabels: {use: '${WANTED}'}}}\n",
  );
  await play('fail: {msg: no local-only here}');
  await sandbox.cluster.request('POST', '/api/v1/namespaces/default/configmaps', {
    metadata: { name: 'mine', labels: { use: 'local-only' } },
  });

  expect(await tenantry(['run', 'watch/ConfigMop'], options)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('watch/ConfigMap'),
  });
  const failed = await tenantry(['run', 'watch/ConfigMap', '--once'], options);
  expect(failed).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/ConfigMap default\/mine failed .*no \*\*\* here/),
  });
  expect(failed.stdout + failed.stderr).not.toContain('local-only');

  await play('{name: First, debug: {msg: hi}}');
  expect(await tenantry(['run', 'watch/ConfigMap', '--once'], options)).toMatchObject({ code: 0 });
  const child = startTenantry(['run', 'watch/ConfigMap'], options);
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  child.stdout.on('data', (text) => (output += text));
  await eventually(() => expect(output).toMatch(/First[^]*mine succeeded/));
  await write('play.yml', '- [');
  await eventually(() => expect(output).toContain('last good version'));
  await play('{name: Second, debug: {msg: hi}}');
  await eventually(() => expect(output).toMatch(/reloaded[^]*Second[^]*mine succeeded/));
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([130, null]);
});
