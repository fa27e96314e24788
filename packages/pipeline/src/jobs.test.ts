import { expect, test } from 'vitest';
import { changesOf, useBench } from './testing/bench.ts';

const bench = useBench();
const pathOf = (name) => `/apis/batch/v1/namespaces/default/jobs/${name}`;
const remove = (name) => bench.sandbox.request('DELETE', pathOf(name), { propagationPolicy: 'Background' });

/** There is no Job controller, so the test says how a Job ends. */
async function end(name, succeeded) {
  const time = new Date().toISOString().replace(/\.\d+/, '');
  const types = succeeded ? ['SuccessCriteriaMet', 'Complete'] : ['FailureTarget', 'Failed'];
  const conditions = types.map((type) => ({
    type,
    status: 'True',
    reason: succeeded ? 'CompletionsReached' : 'BackoffLimitExceeded',
  }));
  const status = {
    conditions,
    startTime: time,
    ...(succeeded ? { succeeded: 1, completionTime: time } : { failed: 1 }),
  };
  expect((await bench.sandbox.request('PATCH', `${pathOf(name)}/status`, { status })).status).toBe(200);
}

test('an OpenStackAnsibleEE runs as a Job to its end, once, and again when it changes', async () => {
  const files = (message) => ({
    'a.yaml': {
      apiVersion: 'ansibleee.openstack.org/v1beta1',
      kind: 'OpenStackAnsibleEE',
      metadata: { name: 'warm', namespace: 'default' },
      spec: { playbookContents: `- hosts: all\n  tasks:\n    - debug: {msg: ${message}}\n` },
    },
  });
  const playbook = async () =>
    (await bench.sandbox.get(pathOf('warm'))).spec.template.spec.containers[0].env.find(
      ({ name }) => name === 'RUNNER_PLAYBOOK',
    ).value;
  const repository = await bench.repository('runner', files('first'));
  expect((await repository.apply()).units).toMatchObject([{ id: 'play/default/warm', state: 'Progressing' }]);

  expect((await repository.apply(files('second'))).units).toMatchObject([
    { state: 'Progressing', changes: [], message: 'waiting for the earlier run of Job default/warm to end' },
  ]);
  expect(await playbook()).toContain('first');
  await end('warm', true);
  await repository.apply();
  expect(await playbook()).toContain('second');

  await end('warm', false);
  expect((await repository.apply()).units).toMatchObject([{ state: 'Failed', changes: [] }]);
  await remove('warm');
  expect(changesOf(await repository.apply())).toEqual(['create Job warm']);
  await end('warm', true);
  expect((await repository.apply()).units).toMatchObject([{ state: 'Ready' }]);
  await remove('warm');
  expect((await repository.apply()).units).toMatchObject([{ state: 'Ready', changes: [] }]);
  expect(changesOf(await repository.apply(files('first')))).toEqual(['create Job warm']);
});

test('a Job that deletes itself is not drift, even when its unit changes', async () => {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a:1' }] } };
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'brief', namespace: 'default' },
    spec: { ttlSecondsAfterFinished: 0, template },
  };
  const repository = await bench.repository('brief', { 'a.yaml': job });
  await repository.apply();
  await remove('brief');
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'beside', namespace: 'default' } };
  expect((await repository.apply({ 'b.yaml': account })).units).toMatchObject([
    { state: 'Ready', changes: [{ name: 'beside' }] },
  ]);
});
