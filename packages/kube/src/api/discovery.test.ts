import { UnreachableError } from '@tenantry/model';
import { eventually } from '@tenantry/sandbox';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { discover, Discovery } from './discovery.ts';
import { startApiFixture } from './testing/cluster.ts';
import { at, configMaps, customKind } from './testing/resources.ts';

let proxy, direct, proxied, stop;
beforeAll(async () => {
  ({ proxy, direct, proxied, stop } = await startApiFixture());
});
afterEach(() => proxy.reset());
afterAll(() => stop());

const deployment = { apiVersion: 'apps/v1', kind: 'Deployment' };
const withoutAggregation = () => proxy.intercept(/^GET/, ({ headers }) => (headers.accept = 'application/json'));

test('three requests find what a request for each group finds', async () => {
  const index = await discover(proxied);
  expect(proxy.requests()).toHaveLength(3);
  expect(index.lookup(configMaps)).toEqual({ status: 'served', resource: configMaps });
  expect(index.capabilities).toMatchObject({ kubeVersion: expect.stringMatching(/^v1\./), partial: false });
  expect(index.capabilities.apiVersions).toEqual(expect.arrayContaining(['v1', 'apps/v1', 'apps/v1/Deployment']));

  withoutAggregation();
  const fallback = await discover(proxied);
  expect(proxy.requests(/apis\/apps\/v1$/)).toHaveLength(1);
  expect(fallback.capabilities).toEqual(index.capabilities);
  expect(fallback.lookup(deployment)).toEqual(index.lookup(deployment));
});

test.each([
  ['apps/v1beta1', 'Deployment', 'Deployment is served as apps/v1, not v1beta1'],
  ['extensions/v1beta1', 'Ingress', 'Ingress is served as networking.k8s.io/v1, not extensions/v1beta1'],
  ['apps/v1', 'Deploymnet', 'the cluster does not serve kind Deploymnet in apps/v1; did you mean "Deployment"?'],
  ['serving.knative.dev/v1', 'Service', 'install its CustomResourceDefinition'],
])('%s %s is explained', async (apiVersion, kind, message) => {
  const lookup = (await discover(direct)).lookup({ apiVersion, kind });
  expect(lookup).toEqual({ status: 'unserved', message: expect.stringContaining(message) });
});

test('any version means the given one, or else the preferred one', async () => {
  const index = await discover(direct);
  const find = (apiVersion) => index.lookupAnyVersion({ apiVersion, kind: 'HorizontalPodAutoscaler' });
  expect(find('autoscaling/v1').resource.apiVersion).toBe('autoscaling/v1');
  expect(find('autoscaling/v2beta1').resource.apiVersion).toBe('autoscaling/v2');
  expect(find('apps/v1').status).toBe('unserved');
});

test('R12: a group that answers 503 is unknown, and the others are served', async () => {
  withoutAggregation();
  proxy.fail(/apis\/apps\/v1$/, 503);
  const index = await discover(proxied);
  expect(index.lookup(deployment)).toEqual({ status: 'unknown' });
  expect(index.lookupAnyVersion({ ...deployment, apiVersion: 'apps/v1beta1' })).toEqual({ status: 'unknown' });
  expect(index.lookup(configMaps).status).toBe('served');
  expect(index.capabilities).toMatchObject({ partial: true, apiVersions: expect.arrayContaining(['apps/v1']) });
});

test('R12: an APIService without its Service is unknown', async () => {
  const type = { apiVersion: 'apiregistration.k8s.io/v1', kind: 'APIService' };
  const spec = { group: 'down.example.org', version: 'v1', groupPriorityMinimum: 100, versionPriority: 100 };
  await direct.apply(at('v1.down.example.org', { ...type, plural: 'apiservices', namespaced: false }), {
    ...type,
    metadata: { name: 'v1.down.example.org' },
    spec: { ...spec, service: { namespace: 'default', name: 'missing' } },
  });
  withoutAggregation();
  for (const client of [direct, proxied]) {
    await eventually(async () => {
      const index = await discover(client);
      expect(index.lookup({ apiVersion: 'down.example.org/v1', kind: 'Thing' })).toEqual({ status: 'unknown' });
      expect(index.capabilities.partial).toBe(true);
      expect(index.lookup(deployment).status).toBe('served');
    });
  }
});

test('a failure is not kept, and an index is until it is invalidated', async () => {
  const discovery = new Discovery(proxied);
  proxy.fail(/^GET \/apis$/, 500, { times: 1 });
  await expect(discovery.current()).rejects.toThrow(UnreachableError);
  const index = await discovery.current();
  expect(await discovery.current()).toBe(index);
  discovery.invalidate();
  expect(await discovery.current()).not.toBe(index);
});

test('refreshes share one fetch, but never one that began before them', async () => {
  const discovery = new Discovery(proxied);
  const held = proxy.hold(/version/);
  const early = discovery.refresh();
  await eventually(() => expect(held.hits).toBe(1));
  const { crd, target, resource } = customKind('Latecomer');
  await direct.apply(target, crd);
  await eventually(async () => expect((await discover(direct)).lookup(resource).status).toBe('served'));

  const late = Promise.all([discovery.refresh(), discovery.refresh(), discovery.current()]);
  held.remove();
  await early;
  for (const index of await late) expect(index.lookup(resource).status).toBe('served');
  expect(proxy.requests(/^GET \/apis$/)).toHaveLength(2);
});
