import { createHmac, randomUUID } from 'node:crypto';
import { createWorkingCopy, eventually, startSandbox } from '@tenantry/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { tenantry } from './testing/cli.ts';
import { createProject, tenant } from './testing/service.ts';

const map = (value) =>
  JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, data: { value } });
const source = (name, repo) =>
  JSON.stringify({
    apiVersion: 'tenantry.dev/v1alpha1',
    kind: 'Source',
    metadata: { name, namespace: 'pay' },
    spec: { repo },
  });

test("a push to a team's own repository is applied at its webhook, by a watcher and a worker", async () => {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  const { gitea, cluster } = sandbox;
  const project = await createProject(sandbox);
  const remote = await gitea.createRepository('app', { unguarded: true });
  const team = await createWorkingCopy({ remote: remote.url, token: gitea.token });
  onTestFinished(() => team.remove());
  await team.commit('Start', { 'a.json': map('1') });
  await team.push();
  await project.push('Start', {
    'tenantry.yaml': 'name: teams',
    'pay.json': tenant('pay', 5),
    'app.json': source('app', remote.url),
    'gone.json': source('gone', remote.url.replace('/app', '/gone')),
  });
  const shared = { TENANTRY_SEAL_KEY: randomUUID() };
  const env = { ...shared, TENANTRY_POLL: '1h', TENANTRY_WEBHOOK_SECRET: 'secret' };
  const [watcher] = await Promise.all([project.start(['watcher'], env), project.start(['worker'], shared)]);
  const valueNow = async () => (await cluster.get('/api/v1/namespaces/pay/configmaps/a'))?.data.value;
  await eventually(async () => expect(await valueNow()).toBe('1'));

  const commit = await team.commit('Edit', { 'a.json': map('2') });
  const [options, check] = [{ cwd: team.dir }, ['check', '--team', 'pay', '-o', 'json']];
  expect(await tenantry(check, options)).toMatchObject({ code: 0, json: { units: [{ id: 'manifests/.' }] } });
  await team.push();
  const body = JSON.stringify({ repository: { full_name: `${remote.owner}/app` } });
  const headers = { 'x-gitea-signature': createHmac('sha256', 'secret').update(body).digest('hex') };
  await fetch(`${watcher.url}/webhook`, { method: 'POST', headers, body });
  await project.status('teams', 'manifests/@pay/app.yaml', 'Ready', commit);
  await project.status('teams', 'source/pay/gone.yaml', 'Blocked', 'no such repository');
  expect(await valueNow()).toBe('2');
  await watcher.ready();

  const login = { KUBECONFIG: cluster.productKubeconfig, TENANTRY_GIT_TOKEN: gitea.token };
  const explained = await tenantry(['explain', 'manifests/@pay/app', '-o', 'json'], {
    cwd: project.clone.dir,
    env: login,
  });
  expect(explained.json).toMatchObject({
    state: 'Ready',
    revision: commit,
    cluster: { sync: 'same', revision: commit },
  });
});
