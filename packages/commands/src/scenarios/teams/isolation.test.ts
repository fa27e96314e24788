import { eventually } from '@tenantry/sandbox';
import { describe, expect, test } from 'vitest';
import { changesOf, useBench } from '../../testing/bench.ts';
import { asAdminOf, binding, cronJob, LEVEL, NODE_DISK, object, pod, podSpec, RBAC } from '../../testing/isolation.ts';
import { chart, crd, deployment, namespace, tenant } from '../../testing/objects.ts';
import { TEAM_PLACES } from '../../testing/team-places.ts';

const TEAMS = { teams: './teams' };
const release = (name, spec) => object('tenantry.dev/v1alpha1', 'Release', name, { spec });
const ingress = (name, host, metadata?) =>
  object('networking.k8s.io/v1', 'Ingress', name, { spec: { rules: [{ host }] } }, metadata);
/** Each object in a directory of its own, so that it is a unit. */
const filesOf = (team, objects) =>
  Object.fromEntries(objects.map((each) => [`teams/${team}/${each.metadata.name}/a.yaml`, each]));
/** By the last part of their ids. */
const refusalsOf = ({ units }) =>
  Object.fromEntries(
    units
      .filter(({ state }) => state === 'Blocked' || state === 'Failed')
      .map(({ id, message }) => [id.split('/').at(-1), message]),
  );
const saying = (causes) =>
  Object.fromEntries(Object.entries(causes).map(([name, text]) => [name, expect.stringContaining(text)]));

describe.each(TEAM_PLACES)("in a team's $place", ({ homeOf, open }) => {
  const bench = useBench(open);
  const { get, create, levelOf } = asAdminOf(bench);

  test("with any chart, pods stay off the node unless the tenant sets a level, whatever wraps a team's pod", async () => {
    const hook = pod('hook', { hostIPC: true }, { annotations: { 'helm.sh/hook': 'pre-install' } });
    const objects = [pod('filled', { hostNetwork: '${{ON}}' })];
    const extraMounts = [{ ...NODE_DISK, mounts: [{ name: 'a', mountPath: '/node' }] }];
    const repository = await bench.repository(
      'pods',
      {
        ...chart({}),
        'tenants.yaml': [tenant('app'), tenant('agents', { userNamespaceLabels: { [LEVEL]: 'privileged' } })],
        ...filesOf('agents', [pod('agent', NODE_DISK)]),
        ...filesOf('app', [
          pod('fine', podSpec({ hostPID: false }, { securityContext: { capabilities: { add: ['CHOWN'] } } })),
          pod('disk', NODE_DISK),
          cronJob('nightly', { hostPID: true }),
          deployment('raw', {}, { securityContext: { capabilities: { add: ['NET_RAW'] } } }, { namespace: undefined }),
          object('ansibleee.openstack.org/v1beta1', 'OpenStackAnsibleEE', 'play', {
            spec: { playbook: 'a.yml', extraMounts },
          }),
        ]),
        'teams/app/releases.yaml': [
          release('hooked', { chart: './chart' }),
          release('template', { template: './template.yaml' }),
          release('overlay', { kustomize: './overlay' }),
        ],
        'teams/app/chart/Chart.yaml': { apiVersion: 'v2', name: 'a', version: '1.0.0' },
        'teams/app/chart/templates/a.yaml': hook,
        'teams/app/template.yaml': object('template.openshift.io/v1', 'Template', 'a', {
          objects,
          parameters: [{ name: 'ON', value: 'true' }],
        }),
        'teams/app/overlay/kustomization.yaml': { resources: ['a.yaml'] },
        'teams/app/overlay/a.yaml': pod('root', podSpec({}, { securityContext: { privileged: true } })),
      },
      { ...TEAMS, tenants: { chart: './chart' } },
    );
    const refusals = saying({
      disk: `${homeOf('app')}/disk/a.yaml:11: Pod disk sets spec.volumes[0].hostPath, which Pod Security "baseline" forbids`,
      nightly: 'spec.jobTemplate.spec.template.spec.hostPID',
      raw: 'capabilities.add[0]',
      play: 'hostPath',
      hooked: 'spec.hostIPC',
      template: 'spec.hostNetwork',
      overlay: 'securityContext.privileged',
    });
    expect(refusalsOf(await repository.check())).toEqual(refusals);
    expect(refusalsOf(await repository.diff())).toEqual(refusals);
    // A pod is refused until the controller has made its account.
    await eventually(async () => expect(refusalsOf(await repository.apply())).toEqual(refusals));
    expect(await Promise.all(['app', 'app-admin', 'agents'].map(levelOf))).toEqual([
      'baseline',
      'baseline',
      'privileged',
    ]);
    await expect(create(pod('by-hand', NODE_DISK, { namespace: 'app' }))).rejects.toThrow('violates PodSecurity');
  });

  test("a team takes no other namespace's host or address", async () => {
    const routes = crd('HTTPRoute', 'gateway.networking.k8s.io');
    routes.metadata.annotations = { 'api-approved.kubernetes.io': 'unapproved' };
    const route = (name, spec, metadata?) =>
      object('gateway.networking.k8s.io/v1', 'HTTPRoute', name, { spec }, metadata);
    const inBank = { namespace: 'bank' };
    const gateway = { parentRefs: [{ namespace: 'bank', name: 'shared' }] };
    await create([namespace('bank'), routes, crd('Route', 'route.openshift.io')]);
    await bench.sandbox.kubectl(['wait', '--for=condition=Established', 'crd', '--all']);
    const secured = (name, host, hosts, metadata?) => ({
      ...ingress(name, host, metadata),
      spec: { rules: [{ host }], tls: [{ hosts }] },
    });
    const listener = (name, sectionName) => ({ parentRefs: [{ namespace: 'bank', name, sectionName }] });
    await create([
      secured('app', 'bank.apps.example.org', ['*.apps.example.org'], inBank),
      route('redirect', listener('edge', 'http'), inBank),
      ingress('login', 'login.bank.example.org', inBank),
      ingress('branches', '*.branch.example.org', inBank),
      ingress('api', 'api.example.org', { ...inBank, annotations: { 'tenantry.dev/share-hosts': 'true' } }),
      route('cards', { hostnames: ['cards.example.org'] }, inBank),
      route('rest', gateway, inBank),
    ]);
    const service = (name, spec) => object('v1', 'Service', name, { spec: { ports: [{ port: 80 }], ...spec } });
    const repository = await bench.repository(
      'hosts',
      {
        'tenants.yaml': tenant('web'),
        'platform/a.yaml': ingress('status', 'status.example.org', inBank),
        ...filesOf('web', [
          ingress('own', 'web.example.org'),
          ingress('shared', 'api.example.org'),
          ingress('same', 'login.bank.example.org'),
          ingress('above', '*.bank.example.org'),
          ingress('below', 'a.branch.example.org'),
          ingress('across', 'cards.example.org'),
          ingress('committed', 'status.example.org'),
          route('gateway', { hostnames: ['login.bank.example.org'] }),
          route('unnamed', gateway),
          secured('wildcard-certificate', 'web.apps.example.org', ['*.apps.example.org']),
          secured('certificate', 'other.example.org', ['login.bank.example.org']),
          route('own-listener', listener('edge', 'web')),
          route('same-listener', listener('edge', 'http')),
          route('all-listeners', listener('edge', undefined)),
          route('one-listener', listener('shared', 'web')),
          object('route.openshift.io/v1', 'Route', 'openshift', {
            spec: { host: 'login.bank.example.org', to: { kind: 'Service', name: 'a' }, port: { targetPort: 80 } },
          }),
          service('address', { externalIPs: ['192.0.2.1'] }),
          service('alias', { type: 'ExternalName', externalName: 'db.bank.svc.cluster.local' }),
          service('member', { type: 'ExternalName', externalName: 'db-0.db.bank.svc.cluster.local' }),
          service('outside', { type: 'ExternalName', externalName: 'db.example.org' }),
          object('v1', 'Endpoints', 'backends'),
          object('discovery.k8s.io/v1', 'EndpointSlice', 'slice', { addressType: 'IPv4' }),
        ]),
      },
      TEAMS,
    );
    const offline = saying({
      committed: 'may not take the host status.example.org',
      address: 'spec.externalIPs',
      alias: 'a Service of the namespace "bank"',
      member: 'a Service of the namespace "bank"',
      backends: 'can lead a Service into another namespace',
      slice: 'can lead a Service into another namespace',
    });
    const refusals = {
      ...offline,
      ...saying({
        same: 'the team web may not take the host login.bank.example.org, as another namespace serves it',
        above: 'the host *.bank.example.org',
        below: 'the host a.branch.example.org',
        across: 'the host cards.example.org',
        gateway: 'the host login.bank.example.org',
        unnamed: 'the default host of Gateway bank/shared',
        certificate: 'the host login.bank.example.org',
        'same-listener': 'the default host of Gateway bank/edge, listener http',
        'all-listeners': 'the default host of Gateway bank/edge',
        'one-listener': 'the default host of Gateway bank/shared, listener web',
        openshift: 'the host login.bank.example.org',
      }),
    };
    expect(refusalsOf(await repository.check())).toEqual(offline);
    expect(refusalsOf(await repository.apply())).toEqual(refusals);
    expect(refusalsOf(await repository.diff())).toEqual(refusals);
    const { items } = await get('/apis/networking.k8s.io/v1/namespaces/web/ingresses');
    expect(items.map(({ metadata }) => metadata.name)).toEqual(['own', 'shared', 'wildcard-certificate']);

    // Whoever names the team's host later does not stop the team.
    await create(ingress('late', 'web.example.org', inBank));
    const labelled = ingress('own', 'web.example.org', { labels: { a: 'b' } });
    expect(changesOf(await repository.apply(filesOf('web', [labelled])))).toEqual(['update Ingress own']);
  });

  test("a team's pods get no rights from bindings that were not lent to it", async () => {
    const account = (name, inNamespace = 'ops') => ({ kind: 'ServiceAccount', name, namespace: inNamespace });
    const group = (name) => ({ apiGroup: RBAC, kind: 'Group', name: `system:serviceaccounts:${name}` });
    const reader = { rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['get'] }] };
    await create([
      object(`${RBAC}/v1`, 'ClusterRole', 'secret-reader', reader),
      object(`${RBAC}/v1`, 'ClusterRole', 'metrics', {
        rules: [{ apiGroups: ['custom.metrics.k8s.io'], resources: ['*'], verbs: ['*'] }],
      }),
      binding('metrics', 'metrics', group('ops')),
      binding('root', 'cluster-admin', account('root')),
      binding('lent', 'cluster-admin', account('lent'), { labels: { 'tenantry.dev/team': 'ops' } }),
      binding('abroad', 'edit', account('abroad'), { namespace: 'default' }),
      binding('viewers', 'view', group('ops'), { namespace: 'default' }),
      binding('readers', 'secret-reader', group('crowd')),
      binding('unnamed', 'admin', account('default', 'plain')),
    ]);
    const runningAs = (name) => cronJob(name, { serviceAccountName: name });
    const repository = await bench.repository(
      'accounts',
      {
        'tenants.yaml': ['ops', 'crowd', 'plain'].map((name) => tenant(name)),
        'platform/a.yaml': binding('committed', 'admin', account('committed')),
        ...filesOf('ops', [...['root', 'lent', 'abroad', 'committed', 'own'].map(runningAs), cronJob('usual', {})]),
        ...filesOf('crowd', [runningAs('member')]),
        ...filesOf('plain', [cronJob('unnamed', {})]),
      },
      TEAMS,
    );
    const offline = saying({ committed: 'ClusterRoleBinding committed' });
    const refusals = {
      ...offline,
      ...saying({
        root: 'may not run as the service account root, which has the rights of ClusterRoleBinding root',
        abroad: 'RoleBinding default/abroad',
        member: 'ClusterRoleBinding readers',
        unnamed: 'default, which has the rights of ClusterRoleBinding unnamed',
      }),
    };
    expect(refusalsOf(await repository.check())).toEqual(offline);
    expect(refusalsOf(await repository.diff())).toEqual(refusals);
    expect(refusalsOf(await repository.apply())).toEqual(refusals);

    const token = { type: 'kubernetes.io/service-account-token' };
    const ofCi = { namespace: 'ops', annotations: { 'kubernetes.io/service-account.name': 'ci' } };
    await create(object('v1', 'Secret', 'ci-token', token, ofCi));
    const mounting = cronJob('mounting', { volumes: [{ name: 'a', secret: { secretName: 'ci-token' } }] });
    expect(refusalsOf(await repository.apply(filesOf('ops', [mounting])))).toMatchObject(
      saying({ mounting: 'the service account ci, which belongs to tenant/ops' }),
    );
  });
});
