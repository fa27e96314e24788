import { BUSYBOX_IMAGE, connectToNode, eventually, killContainer, startGitea, urlForPods } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, onTestFailed, test } from 'vitest';
import { createPeople, createReviewedProject } from '../src/testing/pulls.ts';
import { configMap, tenant } from '../src/testing/service.ts';
import { buildImage } from './testing/image.ts';
import {
  addVersion,
  applyManifests,
  execIn,
  imageOf,
  kubectl,
  logsOfPods,
  ownPods,
  untilRunning,
  VERSION,
} from './testing/installation.ts';
import { addRunnerImage, RUNNER_IMAGE } from './testing/runner.ts';
import { shopChart, shopIn } from './testing/shop.ts';

const NEXT_VERSION = '99.0.0';
const cluster = connectToNode();
const shop = shopIn('store');

let gitea, people;
beforeAll(async () => {
  const building = buildImage(imageOf(VERSION)).then(() => addRunnerImage(imageOf(VERSION)));
  const starting = startGitea().then(async (started) => (people = await createPeople({ gitea: (gitea = started) })));
  await Promise.all([building, starting]);
});
afterAll(() => gitea?.stop());

const definition = (apiVersion: string, kind: string, name: string, spec: object) =>
  JSON.stringify({ apiVersion, kind, metadata: { name, namespace: 'store' }, spec });

/** It needs the image's collections and Python's client. It names its ConfigMap by the time, so each run leaves one. */
const playbook = `- hosts: localhost
  gather_facts: false
  roles: [example.extra.greet]
  tasks:
    - kubernetes.core.k8s:
        definition:
          apiVersion: v1
          kind: ConfigMap
          metadata: {name: "run-{{ now(fmt='%s') }}", namespace: store, labels: {from: play}}
          data:
            greeting: '{{ greeting }}'
            token: "{{ lookup('pipe', 'head -c 0 /var/run/secrets/kubernetes.io/serviceaccount/token 2>&1 || true') }}"
`;

const plays = {
  'plays/note.json': definition('tenantry.dev/v1alpha1', 'Play', 'note', { playbook: './note.yml' }),
  'plays/note.yml': playbook,
  'plays/warm.json': definition('ansibleee.openstack.org/v1beta1', 'OpenStackAnsibleEE', 'warm', {
    image: RUNNER_IMAGE,
    inventory: '---\nall: {hosts: {cache: {ansible_connection: local}}}',
    playbookContents:
      "---\n- {hosts: all, gather_facts: false, tasks: [debug: {msg: '{{ shards + 1 }} on {{ inventory_hostname }}'}]}",
    extraVars: { shards: 3 },
  }),
};

/** A unit whose hook runs until the Service `gate` exists. */
const gated = {
  'gated/map.json': configMap('crash', '1'),
  'gated/hook.yaml': `apiVersion: batch/v1
kind: Job
metadata: {name: gated, namespace: default, annotations: {argocd.argoproj.io/hook: PreSync}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: '${BUSYBOX_IMAGE}'
          command: [sh, -c, 'until nslookup -type=a gate.default.svc.cluster.local; do sleep 1; done']
`,
};

async function gatedJob(): Promise<string> {
  return (await cluster.get('/apis/batch/v1/namespaces/default/jobs/gated')).metadata.uid;
}

/** What would differ if an object were made again, a pod restarted, a hook or play run again or a password replaced. */
async function whatMustStay() {
  const { items } = JSON.parse(
    await shop.kubectl('get', 'pods,jobs,deployments,secrets,configmaps', '--output', 'json'),
  );
  const kept = items.map(({ kind, metadata, data, status }) => [
    kind,
    metadata.name,
    metadata.uid,
    data,
    status?.containerStatuses?.[0].restartCount,
  ]);
  return [...kept, (await cluster.get('/api/v1/namespaces/search')).metadata.uid];
}

test('from its image and manifests, Tenantry syncs, previews and runs plays, and loses nothing to a crash or an upgrade', async () => {
  onTestFailed(async () =>
    console.log(await kubectl('describe', 'node'), await kubectl('get', 'pods,events'), await logsOfPods()),
  );
  await shop.kubectl('create', 'namespace', 'store');
  const files = { ...shopChart, ...shop.release({ page: 'one' }), 'tenants/search.json': tenant('search', 5) };
  const project = await createReviewedProject({ gitea }, people, { name: 'platform' }, files);
  const repository = urlForPods(project.repository.url);
  const applied = (commit: string) => project.commitStatus(commit, 'apply', { status: 'success' });

  await applyManifests(repository, VERSION, gitea.token);
  const pull = await project.propose('plays', [plays]);
  await untilRunning(VERSION, 0);
  await Promise.all([applied(project.first), addVersion(NEXT_VERSION)]);
  expect(await shop.page()).toBe('one');

  await pull.shows('preview', '`play/store/note`: runs, as it is new');
  await pull.previewStatus({ status: 'success' });
  await applied(await pull.merge('merge'));
  await pull.shows('result', 'Applied and healthy');
  const { items: runs } = await cluster.get('/api/v1/namespaces/store/configmaps?labelSelector=from=play');
  expect(runs).toMatchObject([{ data: { greeting: 'hello', token: expect.stringContaining('Permission denied') } }]);
  expect(await shop.logOf('warm')).toContain('4 on cache');
  await project.status('platform', 'play/store/warm.yaml', 'state: Ready');
  expect(await logsOfPods()).not.toMatch(/"level":"error"|forbidden|EROFS|EACCES/);
  const before = await whatMustStay();

  // Every process dies at once, and Redis loses all that it held, while a commit is half applied.
  const duringCrash = await project.pushToMain('Crash', gated);
  const hook = await eventually(gatedJob);
  await Promise.all((await ownPods()).map(({ status }) => killContainer(status.containerStatuses[0].containerID)));
  await untilRunning(VERSION, 1);
  expect(await cluster.get('/api/v1/namespaces/default/configmaps/crash')).toBeUndefined();
  await cluster.kubectl(['create', 'service', 'clusterip', 'gate', '--tcp=80']);
  await applied(duringCrash);
  expect(await gatedJob()).toBe(hook);
  expect(await whatMustStay()).toEqual(before);

  await applyManifests(repository, NEXT_VERSION);
  const duringUpgrade = await project.pushToMain('Upgrade', { 'maps/upgrade.json': configMap('upgrade', '1') });
  await untilRunning(NEXT_VERSION, 0);
  await applied(duringUpgrade);
  const afterUpgrade = await project.pushToMain('Go on', { 'maps/upgrade.json': configMap('upgrade', '2') });
  await applied(afterUpgrade);
  expect(await execIn('watcher', 'tenantry', '--version')).toContain(NEXT_VERSION);
  expect(await cluster.kubectl(['get', 'configmaps', 'crash', 'upgrade', '--output', 'jsonpath={..data.value}'])).toBe(
    '1 2',
  );
  expect(await whatMustStay()).toEqual(before);
  expect([await pull.ours('preview'), await pull.ours('result')].map(({ length }) => length)).toEqual([1, 1]);
}, 900_000);

test("the image's programs start, and Python finds its bytecode", async () => {
  const script = `helm version --short; "$TENANTRY_HELM" version --short
    kustomize version; sops --version --disable-version-check; ssh -G example.org | grep '^user '; ansible-lint --version --offline
    python -v -c 'import ansible.cli.playbook, kubernetes' 2>&1 | grep '^# code object from'`;
  const output = await execIn('run', 'sh', '-ec', script);
  expect(output).toMatch(/^v3\..*\nv4\.[^]*\nuser tenantry\n.*ansible-lint/);
  // Python names the file that it had to compile, or else the bytecode in quotes.
  expect(output).toMatch(/^# code object from '.+\.pyc'$/m);
  expect(output.match(/^# code object from \/.+/gm)).toBeNull();
});

test('the image has an Ansible for watches, with its collections, libraries and bytecode', async () => {
  const script = `cd /opt/ansible-sdk/bin; ./ansible-playbook --version | head -1
    ./python -v -c 'import ansible.cli.playbook, jmespath, kubernetes' 2>&1 | grep '^# code object from'
    ./ansible-galaxy collection list kubernetes.core; echo "$PATH"`;
  const output = await execIn('run', 'sh', '-ec', script);
  expect(output).toMatch(/^ansible-playbook \[core 2\.17\.[^]*^kubernetes\.core \d[^]*:\/opt\/ansible-sdk\/bin$/m);
  expect(output.match(/^# code object from \/.+/gm)).toBeNull();
});
