import { eventually } from '@tenantry/sandbox';
import { expect, test } from 'vitest';
import { statesOf, unitOf, useBench } from '../../testing/bench.ts';
import { asAdminOf, binding, cronJob, LEVEL, NODE_DISK, object, pod, RBAC } from '../../testing/isolation.ts';
import { crd, deployment, flavor, tenant, volumeClaim } from '../../testing/objects.ts';

const bench = useBench();
const claim = (name, storage, inNamespace) => {
  const { spec, ...head } = volumeClaim(name, { namespace: inNamespace });
  return { ...head, spec: { ...spec, resources: { requests: { storage } } } };
};
const { get, create, levelOf } = asAdminOf(bench);
const quotaOf = (name) => get(`/api/v1/namespaces/${name}/resourcequotas/${name}`);
const awaitQuota = (name, storage) =>
  eventually(async () => expect((await quotaOf(name)).status.hard['requests.storage']).toBe(storage));
const blocksOf = async (name) => {
  const { spec } = await get(`/apis/networking.k8s.io/v1/namespaces/${name}/networkpolicies/default`);
  return [spec.ingress[0].from, spec.egress[0].to].map((peers) => peers.flatMap(({ ipBlock }) => ipBlock ?? []));
};

test('no address is let in or out until the tenant names ranges, and the message says which values', async () => {
  const repository = await bench.repository('ranges', { 'a.yaml': tenant('closed') });
  const message = expect.stringContaining('networkPolicy.ingress.ipBlocks and networkPolicy.egress.ipBlocks');
  expect((await repository.check()).diagnostics).toMatchObject([{ file: 'a.yaml', code: 'no-ip-blocks', message }]);
  await repository.apply();
  expect(await blocksOf('closed')).toEqual([[], []]);

  const ipBlocks = [{ cidr: '0.0.0.0/0', except: ['10.0.0.0/8'] }];
  const networkPolicy = { ingress: { ipBlocks: [] }, egress: { ipBlocks } };
  expect((await repository.apply({ 'a.yaml': tenant('closed', { networkPolicy }) })).diagnostics).toEqual([]);
  expect(await blocksOf('closed')).toEqual([[], ipBlocks]);
});

test("a tenant's admins can do all that admin can but lift its confinement, and its quota covers storage", async () => {
  const repository = await bench.repository('admins', { 'a.yaml': tenant('shop') });
  await repository.apply();
  await awaitQuota('shop', '100Gi');
  const inShop = { namespace: 'shop' };
  const allowAll = { spec: { podSelector: {}, ingress: [{}] } };
  const policyRights = { rules: [{ apiGroups: ['networking.k8s.io'], resources: ['networkpolicies'], verbs: ['*'] }] };
  const asAdmin = ['--as', 'ann', '--as-group', 'foo.shop.admin'];
  for (const as of [asAdmin, ['--as', 'system:serviceaccount:shop:ci']]) {
    const attempt = (each) => create(each, '--dry-run=server', '--validate=false', ...as);
    await attempt([deployment('web', {}, {}, inShop), claim('small', '1Gi', 'shop')]);
    await expect(attempt(claim('huge', '900Ti', 'shop'))).rejects.toThrow('exceeded quota');
    for (const lifting of [
      object('networking.k8s.io/v1', 'NetworkPolicy', 'all', allowAll, inShop),
      object(`${RBAC}/v1`, 'Role', 'policies', policyRights, inShop),
      binding('more', 'admin', { apiGroup: RBAC, kind: 'User', name: 'ann' }, inShop),
    ])
      await expect(attempt(lifting)).rejects.toThrow('is forbidden');
  }

  const service = (name, externalIPs) =>
    object('v1', 'Service', name, { spec: { ports: [{ port: 80 }], externalIPs } }, inShop);
  await eventually(() =>
    expect(create(service('taken', ['192.0.2.1']), '--dry-run=server', ...asAdmin)).rejects.toThrow(
      'may not add spec.externalIPs',
    ),
  );
  await create(service('usual', undefined), ...asAdmin);
  await create(service('given', ['192.0.2.1']));
  await bench.sandbox.kubectl(['label', 'service', 'given', 'a=b', '-n', 'shop', ...asAdmin]);

  const may = (verb, resource) =>
    bench.sandbox.kubectl(['auth', 'can-i', verb, resource, '-n', 'shop', ...asAdmin]).then(Boolean, () => false);
  // So a team's grant shows it no Secret that its admins do not see.
  expect(await may('list', 'secrets')).toBe(true);
  await create([crd('Database', 'example.org'), crd('Policy', 'crd.antrea.io')].map(withPlural));
  const rules = [
    { apiGroups: ['example.org'], resources: ['databases'], verbs: ['*'] },
    { apiGroups: ['crd.antrea.io'], resources: ['*'], verbs: ['*'] },
  ];
  const labels = { [`${RBAC}/aggregate-to-admin`]: 'true' };
  await create(object(`${RBAC}/v1`, 'ClusterRole', 'operators', { rules }, { labels }));
  await eventually(async () => {
    await repository.apply();
    expect(await may('create', 'databases.example.org')).toBe(true);
  });
  expect([await may('list', 'policies.crd.antrea.io'), await may('create', 'policies.crd.antrea.io')]).toEqual([
    true,
    false,
  ]);
});

test("the tenants' admission policy is put back when it is deleted, or its binding is weakened", async () => {
  const repository = await bench.repository('policed', { 'a.yaml': tenant('policed') });
  await repository.apply();
  const [policy, itsBinding] = ['policies', 'policybindings'].map(
    (kind) => `/apis/admissionregistration.k8s.io/v1/validatingadmission${kind}/tenantry-tenant-services`,
  );
  const weakened = ['--type=merge', '-p', '{"spec":{"validationActions":["Warn"]}}'];
  await bench.sandbox.kubectl(['patch', 'validatingadmissionpolicybinding', 'tenantry-tenant-services', ...weakened]);
  await bench.sandbox.kubectl(['delete', '--raw', policy]);

  await repository.apply();
  expect(await bench.sandbox.get(policy)).toBeDefined();
  expect((await bench.sandbox.get(itsBinding)).spec.validationActions).toEqual(['Deny']);
});

function withPlural(definition) {
  const plural = definition.spec.names.plural.replace(/ys$/, 'ies');
  const spec = { ...definition.spec, names: { ...definition.spec.names, plural } };
  return { ...definition, metadata: { name: `${plural}.${spec.group}` }, spec };
}

test('a tenant from before these defaults gets each one that locks nothing out, and is told of the rest', async () => {
  const ipBlocks = [{ cidr: '0.0.0.0/0', except: ['10.244.0.0/16', '10.96.0.0/12'] }];
  const earlier = {
    extraNamespaceLabels: { [LEVEL]: 'privileged' },
    networkPolicy: { ingress: { ipBlocks }, egress: { ipBlocks } },
    quota: { extraQuota: { 'requests.storage': null } },
    magicnamespace: {
      roleBindings: [
        {
          name: 'ci-admin',
          role: { kind: 'ClusterRole', name: 'admin' },
          subject: { kind: 'ServiceAccount', name: 'ci' },
        },
      ],
    },
  };
  const names = ['busy', 'nightly', 'idle'];
  const repository = await bench.repository('earlier', {
    'flavor.yaml': flavor('all', earlier),
    'tenants.yaml': names.map((name) => tenant(name, { flavorRef: { name: 'all' } })),
  });
  await repository.apply();
  await eventually(() => create(pod('agent', NODE_DISK, { namespace: 'busy' })));
  await create([claim('data', '300Gi', 'busy'), cronJob('backup', { hostPID: true }, { namespace: 'nightly' })]);
  await bench.sandbox.kubectl(['label', '--overwrite', 'namespace', 'idle-admin', `${LEVEL}=restricted`]);

  await repository.write({ 'flavor.yaml': flavor('all') });
  const told = ({ diagnostics }) =>
    diagnostics.flatMap(({ code, message }) => (code === 'default-held-back' ? message : [])).sort();
  const preview = await repository.diff();
  const result = await repository.apply();
  expect(told(preview)).toHaveLength(5);
  expect(told(result)).toEqual(told(preview));
  expect(Object.values(statesOf(result))).toEqual(['Ready', 'Ready', 'Ready']);
  expect(await Promise.all([...names, 'busy-admin', 'idle-admin'].map(levelOf))).toEqual([
    'privileged',
    'privileged',
    'baseline',
    'baseline',
    'restricted',
  ]);
  expect([await blocksOf('busy'), await blocksOf('idle')]).toEqual([
    [ipBlocks, ipBlocks],
    [[], []],
  ]);
  await Promise.all([awaitQuota('busy', '600Gi'), awaitQuota('idle', '100Gi')]);
  const { roleRef } = await get(`/apis/${RBAC}/v1/namespaces/busy/rolebindings/ci-admin`);
  expect(roleRef.name).toBe('tenantry-tenant-admin');

  const status = await repository.status();
  expect(unitOf(status, 'tenant/busy').message).toMatch(/agent: hostPath volumes.*ipBlocks.*600Gi/);
  expect(unitOf(status, 'tenant/nightly').message).toContain('CronJob backup');
  // Nothing is held back. Its stricter level was set by hand.
  expect(unitOf(status, 'tenant/idle').message).toMatch(/^drift, left in place: Namespace idle-admin [^;]*; [^;]*$/);

  // The limit does not follow what the tenant claims next.
  await create(claim('more', '200Gi', 'busy'));
  await repository.apply({ 'flavor.yaml': flavor('all', { quota: { pods: 11 } }) });
  expect((await quotaOf('busy')).spec.hard).toMatchObject({ pods: '11', 'requests.storage': '600Gi' });

  const asked = await repository.apply({
    'flavor.yaml': flavor('all', {
      extraNamespaceLabels: { [LEVEL]: 'baseline' },
      networkPolicy: { ingress: { ipBlocks: [] }, egress: { ipBlocks: [] } },
      quota: { requests: { storage: '1Ti' } },
    }),
  });
  expect(unitOf(asked, 'tenant/busy').message).toBe('');
  expect([await levelOf('busy'), await blocksOf('busy')]).toEqual(['baseline', [[], []]]);
  await awaitQuota('busy', '1Ti');
});
