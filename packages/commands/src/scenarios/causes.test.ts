import { checkHealth, readRecord } from '@tenantry/apply';
import { eventually } from '@tenantry/sandbox';
import { expect, test } from 'vitest';
import { ADDONS } from '../addons.ts';
import { explainUnit } from '../explain.ts';
import { statesOf, textOf, unitOf, useBench } from '../testing/bench.ts';
import { endJob, stepwise } from '../testing/hooks.ts';
import { configMap, crd, deployment, namespace, tenant } from '../testing/objects.ts';
import { serveKinds } from '../testing/openshift.ts';
import { backingOff, exited, playKubelet, running, timeAgo, waiting } from '../testing/pods.ts';
import { secret } from '../testing/releases.ts';

const bench = useBench();
const { read, setStatus, addChild, rollOut, addPod, report, addEvent, serveLog, passTime } = playKubelet(bench);

const LOOKS_AT_PODS = /^GET .*\/(pods|replicasets|events)\b/;
const create = (objects) => bench.sandbox.kubectl(['create', '-f', '-'], { input: textOf(objects) });
const web = (name, inNamespace, container = {}) => deployment(name, {}, container, { namespace: inNamespace });
const awaitAccount = (name) =>
  eventually(async () =>
    expect(await bench.sandbox.get(`/api/v1/namespaces/${name}/serviceaccounts/default`)).toBeDefined(),
  );

/** An instance with a namespace of the same name, whose unit `app` has these objects. */
async function start(name, objects, files = {}) {
  await create(namespace(name));
  const repository = await stepwise(bench, name, { 'app/a.yaml': objects, ...files }, {}, 'manifests/app');
  await repository.pass();
  await awaitAccount(name);
  return repository;
}

const PULL = 'failed to pull and unpack image "web:1": failed to resolve reference "web:1": ';
const unschedulable = (message) => ({
  conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message }],
});
const NOT_STARTED =
  'failed to create containerd task: failed to create shim task: OCI runtime create failed: executable file `nope` not found in $PATH: No such file or directory: unknown';

/** What is said a minute later, and then the container's status, the pod's, and its events. */
const FAULTS = {
  crash: ['Failed: container web is in CrashLoopBackOff: it exited with code 3', backingOff(2)],
  once: ['Progressing: container web exited with code 3', backingOff(1)],
  memory: [
    'Failed: container web is in CrashLoopBackOff: it ran out of memory (OOMKilled, exit code 137)',
    backingOff(4, exited(137, { reason: 'OOMKilled' })),
  ],
  seldom: ['Progressing: container web exited with code 1', backingOff(9, exited(1, { startedAt: timeAgo(86_400) }))],
  command: [
    'Failed: container web is in CrashLoopBackOff: it cannot be started: executable file `nope` not found in $PATH: No such file or directory',
    backingOff(2, exited(128, { reason: 'StartError', message: NOT_STARTED, startedAt: '1970-01-01T00:00:00Z' })),
  ],
  image: [
    'Failed: container web is in ImagePullBackOff: image web:1 cannot be pulled: the registry does not have it',
    waiting('ImagePullBackOff', 'Back-off pulling image "web:1"'),
    {},
    ['Failed', `Failed to pull image "web:1": ${PULL}web:1: not found`, 'web'],
  ],
  limited: [
    'Progressing: container web is in ImagePullBackOff: image web:1 cannot be pulled: the rate limit is reached',
    waiting('ErrImagePull', `${PULL}429 Too Many Requests`),
  ],
  config: [
    'Failed: container web is in CreateContainerConfigError: ConfigMap nope does not exist',
    waiting('CreateContainerConfigError', 'configmap "nope" not found'),
  ],
  key: [
    'Failed: container web is in CreateContainerConfigError: ConfigMap there has no key k',
    waiting('CreateContainerConfigError', "couldn't find key k in ConfigMap key/there"),
  ],
  stale: [
    'Progressing: 0 of 1 replicas are available',
    waiting('CreateContainerConfigError', 'configmap "there" not found'),
  ],
  root: [
    'Failed: container web is in CreateContainerConfigError: container has runAsNonRoot and image will run as root',
    waiting(
      'CreateContainerConfigError',
      'container has runAsNonRoot and image will run as root (pod: "a-1_b(1)", container: web)',
    ),
  ],
  volume: [
    'Failed: a volume cannot be mounted: Secret nope does not exist',
    waiting('ContainerCreating'),
    {},
    ['FailedMount', 'MountVolume.SetUp failed for volume "v" : secret "nope" not found'],
  ],
  claim: [
    'Failed: a pod cannot be scheduled: PersistentVolumeClaim nope does not exist',
    undefined,
    unschedulable('0/1 nodes are available: persistentvolumeclaim "nope" not found. not found'),
  ],
  node: [
    'Progressing: a pod cannot be scheduled: Insufficient cpu, node(s) were unschedulable',
    undefined,
    unschedulable(
      '0/3 nodes are available: 1 node(s) were unschedulable, 2 Insufficient cpu. preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.',
    ),
  ],
  readiness: [
    'Progressing: container web fails its readiness probe: nothing listens on port 80',
    running(300),
    {},
    [
      'Unhealthy',
      'Readiness probe failed: Get "http://10.244.0.11:80/": dial tcp 10.244.0.11:80: connect: connection refused',
      'web',
    ],
  ],
  liveness: [
    'Failed: container web is in CrashLoopBackOff: it was killed, as its liveness probe fails with HTTP status 500',
    backingOff(2, exited(137)),
    {},
    ['Unhealthy', 'Liveness probe failed: HTTP probe failed with statuscode: 500', 'web'],
    ['Killing', 'Container web failed liveness probe, will be restarted', 'web'],
  ],
};

test('each fault is named, and is a failure only if time will not mend it', async () => {
  const names = Object.keys(FAULTS);
  await create(names.flatMap((name) => [namespace(name), configMap('there', {}, { namespace: name })]));
  const files = Object.fromEntries(names.map((name) => [`${name}/a.yaml`, web('web', name)]));
  const repository = await bench.repository('faults', files);
  await repository.apply();
  expect(bench.proxy.requests(LOOKS_AT_PODS)).toEqual([]);
  await Promise.all(
    Object.entries(FAULTS).map(async ([name, [, container, status, ...events]]) => {
      await awaitAccount(name);
      const pod = await addPod(await rollOut(web('web', name)), container, status);
      for (const event of events) await addEvent(pod, ...event);
    }),
  );
  passTime(40);
  await repository.apply();
  const result = await repository.status();
  const said = names.map((name) => {
    const { state, message } = unitOf(result, `manifests/${name}`);
    return [name, `${state}: ${message.replace(`Deployment ${name}/web: `, '')}`];
  });
  expect(said).toEqual(Object.entries(FAULTS).map(([name, [expected]]) => [name, expected]));
});

test('a crash loop of the new revision ends the wait, rewrites nothing, and is over once the pod stays up', async () => {
  const manifest = web('web', 'loop');
  const repository = await start('loop', manifest);
  await addPod(await rollOut(manifest), backingOff(7, exited(1)));
  const pod = await addPod(await rollOut(manifest), waiting('ContainerCreating'));
  expect(await repository.says()).toBe('Progressing: Deployment loop/web: 0 of 1 replicas are available');

  await report(pod, backingOff(2));
  const failure = 'Deployment loop/web: container web is in CrashLoopBackOff: it exited with code 3';
  const result = await repository.apply({}, { wait: true });
  expect(unitOf(result, 'manifests/app')).toMatchObject({ state: 'Failed', message: failure });
  const { unhealthy } = await bench.withCluster(async (cluster) =>
    explainUnit(await repository.snapshot(), 'manifests/app', { ...bench, connect: async () => cluster }),
  );
  expect(unhealthy.map(({ message }) => `Deployment loop/web: ${message}`)).toEqual([failure]);

  bench.proxy.reset();
  await report(pod, { state: exited(3), restartCount: 3, lastState: exited(3) });
  expect(await repository.says()).toBe(`Failed: ${failure}`);
  await report(pod, { ...running(-60), ready: true, restartCount: 4, lastState: exited(3) });
  await setStatus(manifest, { readyReplicas: 1, availableReplicas: 1 });
  expect(await repository.says()).toBe(`Failed: ${failure}`);
  expect(bench.proxy.requests(/^(PUT|PATCH|POST) .*\/units/)).toEqual([]);

  passTime(90);
  expect(await repository.says()).toBe('Ready: ');
  bench.proxy.reset();
  expect(await repository.says()).toBe('Ready: ');
  expect(bench.proxy.requests(LOOKS_AT_PODS)).toEqual([]);
});

test('a container with no probe is not taken for ready until it has lasted', async () => {
  const [bare, probed] = [
    web('bare', 'young'),
    web('probed', 'young', { readinessProbe: { tcpSocket: { port: 80 } } }),
  ];
  const { says } = await start('young', [bare, probed]);
  for (const manifest of [bare, probed]) {
    await addPod(await rollOut(manifest), { ...running(manifest === bare ? -60 : -600), ready: true });
    await setStatus(manifest, { readyReplicas: 1, availableReplicas: 1 });
  }
  expect(await says()).toBe(
    'Progressing: Deployment young/bare: container web has no readiness probe, and has only just started',
  );
  passTime(90);
  expect(await says()).toBe('Ready: ');
});

test('a pod may crash until it has had a try with its database up', async () => {
  const [app, database] = [web('web', 'start'), web('db', 'start')];
  const { says } = await start('start', app, { 'db/a.yaml': database });
  const crashAt = (seconds) => backingOff(3, exited(3, { startedAt: timeAgo(seconds), finishedAt: timeAgo(seconds) }));
  const starting = await addPod(await rollOut(database), running(0));
  const pod = await addPod(await rollOut(app), crashAt(-1));
  expect(await says()).toMatch(/^Progressing: .* CrashLoopBackOff/);
  const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: timeAgo(-20) }];
  await report(starting, { ...running(0), ready: true }, { conditions });
  expect(await says()).toMatch(/^Progressing: .* CrashLoopBackOff/);
  await report(pod, crashAt(-30));
  expect(await says()).toMatch(/^Failed: .* CrashLoopBackOff/);
});

test('a Secret that another unit is about to write is waited for', async () => {
  const [app, first] = [web('web', 'coming'), web('first', 'coming')];
  const later = secret(
    'login',
    { password: 'hunter22' },
    { namespace: 'coming', annotations: { 'argocd.argoproj.io/sync-wave': '1' } },
  );
  const { says } = await start('coming', app, { 'login/a.yaml': [first, later] });
  await addPod(await rollOut(app), waiting('CreateContainerConfigError', 'secret "login" not found'));
  passTime(60);
  const cause = 'Deployment coming/web: container web is in CreateContainerConfigError: Secret login does not exist';
  expect(await says()).toBe(`Progressing: ${cause}`);
  expect(await says({ 'login/a.yaml': first })).toBe(`Failed: ${cause}`);
});

test('other kinds of workload name the faults of their pods, and refusals to create them', async () => {
  await serveKinds(bench.sandbox, { DeploymentConfig: 'apps.openshift.io/v1' });
  const as = (kind, name, spec = {}, apiVersion = 'apps/v1') => {
    const base = web(name, 'kinds');
    return { ...base, apiVersion, kind, spec: { ...base.spec, ...spec } };
  };
  const { spec: podSpec } = web('pod', 'kinds').spec.template;
  const objects = {
    set: as('StatefulSet', 'set'),
    daemon: as('DaemonSet', 'daemon'),
    config: as('DeploymentConfig', 'config', { selector: { app: 'config' } }, 'apps.openshift.io/v1'),
    quota: web('quota', 'kinds'),
    pod: {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'pod', namespace: 'kinds' },
      spec: { ...podSpec, initContainers: [{ name: 'schema', image: 'a' }] },
    },
  };
  const files = Object.fromEntries(Object.entries(objects).map(([name, object]) => [`${name}/a.yaml`, object]));
  const repository = await start('kinds', configMap('app', {}, { namespace: 'kinds' }), files);
  await repository.pass();

  const set = await setStatus(objects.set, { observedGeneration: 1, replicas: 1, updateRevision: 'new' });
  await addPod(set, backingOff(5), {}, { 'controller-revision-hash': 'old' });
  const daemon = await setStatus(objects.daemon, { observedGeneration: 1, desiredNumberScheduled: 1 });
  await addEvent(
    daemon,
    'FailedCreate',
    '(combined from similar events): Error creating: pods "daemon-fmq85" is forbidden: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)',
  );
  const config = await setStatus(objects.config, { observedGeneration: 1, latestVersion: 2 });
  const metadata = { name: 'config-2', labels: { 'openshift.io/deployment-config.name': 'config' } };
  const controller = await addChild(config, {
    apiVersion: 'v1',
    kind: 'ReplicationController',
    metadata,
    spec: config.spec,
  });
  await addPod(controller, waiting('InvalidImageName'), {}, { deploymentconfig: 'config' });
  const initContainerStatuses = [{ name: 'schema', image: 'a', imageID: '', ready: false, ...backingOff(2) }];
  await report(objects.pod, waiting('PodInitializing'), { initContainerStatuses });
  await create({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { name: 'small', namespace: 'kinds' },
    spec: { hard: { pods: '3' } },
  });
  const message =
    'pods "quota-795875dfd6-6sf5d" is forbidden: exceeded quota: small, requested: pods=1, used: pods=3, limited: pods=3';
  const conditions = [{ type: 'ReplicaFailure', status: 'True', message, lastTransitionTime: timeAgo(0) }];
  await setStatus(await rollOut(objects.quota), { replicas: 0, conditions });

  passTime(40);
  const said = async () => (await repository.apply()).units.map(({ state, message }) => `${state}: ${message}`);
  expect(await said()).toEqual([
    'Ready: ',
    'Failed: DeploymentConfig kinds/config: container web is in InvalidImageName: "web:1" is not a valid name of an image',
    'Failed: DaemonSet kinds/daemon: a pod cannot be created: violates PodSecurity "baseline:latest": host namespaces (hostPID=true)',
    'Failed: Pod kinds/pod: init container schema is in CrashLoopBackOff: it exited with code 3',
    'Failed: Deployment kinds/quota: a pod cannot be created: exceeded quota: small, requested: pods=1, limited: pods=3',
    'Progressing: StatefulSet kinds/set: in a pod of an earlier revision, container web is in CrashLoopBackOff: it exited with code 3',
  ]);
  await bench.sandbox.kubectl(['delete', 'resourcequota', 'small', '-n', 'kinds']);
  expect(await said()).toContain('Progressing: Deployment kinds/quota: 0 of 1 replicas are available');
});

function job(inNamespace, annotations = {}, pod = {}, container = {}) {
  const containers = [{ name: 'migrate', image: 'tool:1', ...container }];
  const spec = { managedBy: 'example.org/test', template: { spec: { restartPolicy: 'Never', containers, ...pod } } };
  return {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'migrate', namespace: inNamespace, annotations },
    spec,
  };
}
const jobPath = (inNamespace) => `/apis/batch/v1/namespaces/${inNamespace}/jobs/migrate`;
const HOOK = { 'argocd.argoproj.io/hook': 'PreSync', 'argocd.argoproj.io/hook-delete-policy': 'HookFailed' };
const failedPod = async (manifest, startedAt = timeAgo(-5)) =>
  addPod(await read(manifest), { state: exited(3, { startedAt }) }, { phase: 'Failed' });

test('a failed hook gives the end of its log, without the Secrets of its pod, before it is deleted', async () => {
  const volumes = [{ name: 'a', projected: { sources: [{ secret: { name: 'file' } }] } }];
  const hook = job('hook', HOOK, { volumes }, { envFrom: [{ secretRef: { name: 'login' } }] });
  const { says } = await start('hook', [hook, configMap('after', {}, { namespace: 'hook' })]);
  await create([
    secret('login', { url: 'postgres://app:hunter22@db/shop' }, { namespace: 'hook' }),
    secret('file', { 'app.yaml': 'user: app\napi_token: "open sesame"\n' }, { namespace: 'hook' }),
  ]);
  const noise = 'warning: this option is deprecated\n'.repeat(60);
  serveLog(await failedPod(hook), `${noise}using open sesame\n\u001b[31merror:\u001b[0m hunter22 was refused\n`);
  await endJob(bench, jobPath('hook'), 'Failed');

  const said = await says();
  expect(said).toMatch(
    /^Failed: the pre-sync hook Job \S+ failed: by the test: container migrate exited with code 3; its log ends: … /,
  );
  expect(said).toMatch(/deprecated \| using \*\*\* \| error: \*\*\* was refused; it runs again/);
  expect(await read(hook)).toBeUndefined();
  expect(await says()).toBe(said);
});

test('the log of a hook that restarts in its pod is kept for when the Job has deleted that pod', async () => {
  const hook = job('again', HOOK, { restartPolicy: 'OnFailure' });
  const { says } = await start('again', [hook, configMap('after', {}, { namespace: 'again' })]);
  const pod = await addPod(await setStatus(hook, { startTime: timeAgo(0) }), backingOff(4));
  serveLog(pod, 'no such table\n');
  expect(await says()).toMatch(/^Progressing: waiting for the pre-sync hook .* exited with code 3$/);
  await bench.sandbox.kubectl(['delete', 'pod', pod.metadata.name, '-n', 'again']);
  const conditions = ['FailureTarget', 'Failed'].map((type) => ({ type, status: 'True', message: 'it gave up' }));
  await setStatus(hook, { conditions });
  expect(await says()).toMatch(/^Failed: .* it gave up: container migrate .* code 3; its log ends: no such table;/);
});

test.each([
  ['hook', HOOK, /^Failed: the pre-sync hook Job \S+ cannot run: container migrate is in InvalidImageName/],
  ['play', { 'tenantry.dev/run-once': 'true', 'tenantry.dev/replace': 'true' }, /^Failed: Job .* InvalidImageName/],
])('the Job of a %s that cannot start is a failure, and lets the repair in', async (kind, marks, failure) => {
  const name = `stuck-${kind}`;
  const objects = (image) => [job(name, marks, {}, { image }), configMap('after', { image }, { namespace: name })];
  const { says, pass } = await start(name, objects('A B'));
  await addPod(await setStatus(job(name), { startTime: timeAgo(0) }), waiting('InvalidImageName'));
  const busy = await addPod(await read(job(name)), running(5));
  expect(await says()).toMatch(/^Progressing: .* InvalidImageName/);
  await report(busy, { state: exited(0) }, { phase: 'Succeeded' });
  expect(await says()).toMatch(failure);
  await eventually(async () => {
    await pass({ 'app/a.yaml': objects('tool:2') });
    expect((await read(job(name))).spec.template.spec.containers[0].image).toBe('tool:2');
  });
});

test('a Job that runs once, and whose pod finds no node, lets the repair in after five minutes', async () => {
  const marks = { 'tenantry.dev/run-once': 'true', 'tenantry.dev/replace': 'true' };
  const files = (image) => ({ 'app/a.yaml': [job('unplaced', marks, {}, { image })] });
  const { says, pass } = await start('unplaced', files('tool:1')['app/a.yaml']);
  const pending = { phase: 'Pending', ...unschedulable('0/1 nodes are available: 1 Insufficient cpu.') };
  await addPod(await setStatus(job('unplaced'), { startTime: timeAgo(0) }), undefined, pending);
  expect(await says(files('tool:2'))).toMatch(/^Progressing: waiting for the earlier run/);
  passTime(360);
  await eventually(async () => {
    await pass();
    expect((await read(job('unplaced'))).spec.template.spec.containers[0].image).toBe('tool:2');
  });
});

test('a unit that is unwell does not become Ready because its API has stopped answering', async () => {
  const group = 'silent.example.org';
  const gizmo = { apiVersion: `${group}/v1`, kind: 'Gizmo', metadata: { name: 'ill' } };
  const health = [{ apiVersion: gizmo.apiVersion, kind: 'Gizmo', current: 'false' }];
  const repository = await bench.repository(
    'silent',
    { 'crd/a.yaml': crd('Gizmo', group), 'a/a.yaml': gizmo },
    { health },
  );
  expect(statesOf(await repository.apply())['manifests/a']).toBe('Progressing');
  await bench.withCluster(async (cluster) => {
    const record = await readRecord(cluster.client, 'silent', 'manifests/a');
    // Refusing aggregated discovery makes the client ask group by group.
    bench.proxy.intercept(/^GET \/apis?(\?|$)/, (request) => void (request.headers.accept = 'application/json'));
    bench.proxy.fail(new RegExp(` /apis/${group}/v1`), 503, { headers: { 'retry-after': '0' } });
    await cluster.discovery.refresh();
    expect((await checkHealth(cluster, record, {}, ADDONS)).outcome.state).toBe('Progressing');
  });
});

test("a team's Job is looked at as the team, and its log is held back once a Secret has changed", async () => {
  const manifest = job(
    'blue',
    {},
    {},
    { env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'login', key: 'a' } } }] },
  );
  const files = { 'tenants/blue.yaml': tenant('blue'), 'teams/blue/app/a.yaml': manifest };
  const repository = await bench.repository('teams', files, { teams: './teams' });
  const id = await eventually(async () => {
    const states = statesOf(await repository.apply());
    expect(await read(manifest)).toBeDefined();
    return Object.keys(states).find((each) => each.startsWith('manifests/'));
  });
  await awaitAccount('blue');
  await create(secret('login', { a: 'hunter22' }, { namespace: 'blue' }));
  const pod = await eventually(() => failedPod(manifest));
  await endJob(bench, jobPath('blue'), 'Failed');
  bench.proxy.reset();
  serveLog(pod, 'hunter22 was refused\n');
  const says = async () => unitOf(await repository.apply(), id).message;
  expect(await says()).toBe(
    'Job blue/migrate: by the test: container migrate exited with code 3; its log ends: *** was refused',
  );
  const users = bench.proxy
    .requests(/\/blue\/(pods\?|secrets\/login)/)
    .map(({ headers }) => headers['impersonate-user']);
  expect([...new Set(users)]).toEqual(['system:serviceaccount:blue-admin:tenantry-team']);

  await report(pod, { state: exited(3, { startedAt: timeAgo(600) }) });
  expect(await says()).toMatch(/code 3; its log is not shown, as Secret login has changed since$/);
});
