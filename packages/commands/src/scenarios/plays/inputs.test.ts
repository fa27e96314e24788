import { existsSync } from 'node:fs';
import { createAnsible } from '@tenantry/ansible';
import { listRecords } from '@tenantry/apply';
import { checkContent } from '@tenantry/kinds';
import { expect, test, vi } from 'vitest';
import { checkSnapshot } from '../../check.ts';
import { diffAgainstBase } from '../../diff.ts';
import { statesOf, unitOf, useBench } from '../../testing/bench.ts';
import { configMap, configMapPath } from '../../testing/objects.ts';
import { playRepository, secret } from '../../testing/plays.ts';

const ID = 'play/default/job';
const bench = useBench();
const stateOf = ({ result }) => unitOf(result, ID);

test('a play waits for its Secrets, runs again when they change, and shows none of their values', async () => {
  const { play, runs, start, write, diff, cluster } = await playRepository(bench, 'secrets');
  const tasks = [
    { name: 'Hide', fail: { msg: 'canary-{{ 6 * 7 }}' }, no_log: true, when: 'word == "first-value"' },
    { name: 'Tell', fail: { msg: 'got {{ word }} and {{ pin }}' } },
  ];
  const spec = { retries: 0, varsFrom: [{ secret: 'whole' }, { secret: 'map', key: 'vars.yaml' }] };
  const service = await start();
  const lacking = await service.settle({ 'job.yaml': play(undefined, spec, tasks) });
  expect(stateOf(lacking)).toMatchObject({
    state: 'Failed',
    message: expect.stringContaining('default/whole does not'),
  });
  expect(lacking.wakeAt).toBeDefined();

  const secrets = (word, text = 'pin: 73519046') => ({
    'secrets/all.yaml': [secret('whole', { word }), secret('map', { 'vars.yaml': text })],
  });
  const shown = [stateOf(await service.settle(secrets('first-value', 'pin: "73519046')))];
  expect(shown[0].message).toContain('key "vars.yaml" of Secret default/map is not a YAML map');
  shown.push(stateOf(await service.settle(secrets('first-value'))));
  expect(shown[1].run.failures).toMatchObject([{ task: 'Hide' }]);

  await write(secrets('{{ 1 + 1 }}-value'));
  expect(unitOf(await diff(), ID).runsBecause).toBe('its Secrets change');
  shown.push(stateOf(await service.settle()));
  expect(shown[2].run.failures).toMatchObject([{ task: 'Tell', message: expect.stringMatching(/^got .+ and /) }]);
  expect(await runs()).toEqual(['first-value', '{{ 1 + 1 }}-value']);
  const everything = JSON.stringify([shown, await listRecords(cluster.client, 'secrets')]);
  expect(everything).not.toMatch(/-value|73519046|canary-42/);
});

test('a Secret that changes outside git is noticed at the next resync', async () => {
  const { play, runs, start, diff } = await playRepository(bench, 'outside');
  const put = (word) =>
    bench.sandbox.kubectl(['apply', '-f', '-'], { input: JSON.stringify(secret('outside', { word })) });
  await put('before');
  const service = await start();
  await service.settle({ 'job.yaml': play(undefined, { varsFrom: [{ secret: 'outside' }] }) });
  await put('after');
  expect(unitOf(await diff(), ID).runsBecause).toBe('its Secrets changed');
  await service.settle({}, { verify: true });
  await bench.sandbox.kubectl(['delete', 'secret', 'outside', '-n', 'default']);
  expect(stateOf(await service.settle({}, { verify: true })).state).toBe('Ready');
  expect(await runs()).toEqual(['before', 'after']);
});

test('apply waits for a play, which has only the rights of its service account', async () => {
  const { play, apply } = await playRepository(bench, 'account');
  const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'powerless', namespace: 'default' } };
  const task = { name: 'Overreach', 'kubernetes.core.k8s': { definition: configMap('overreach') } };
  const job = play('once', { serviceAccountName: 'powerless', retries: 0 }, [task]);
  const result = await apply({ 'job.yaml': job, 'rbac/account.yaml': account }, { timeoutMs: 1 });
  expect(statesOf(result)).toEqual({ 'manifests/rbac': 'Ready', [ID]: 'Failed' });
  expect(unitOf(result, ID).message).toMatch(/Overreach.*system:serviceaccount:default:powerless/s);
  expect(await bench.sandbox.get(configMapPath('overreach'))).toBeUndefined();
});

test('apply stays for a retry, and an attempt ends at its time-out', async () => {
  const { play, apply } = await playRepository(bench, 'late');
  const job = play('late', { timeout: '1s', retries: 1 }, [{ raw: 'sleep 600' }]);
  const run = vi.fn(bench.ansible.run);
  const { state, message } = unitOf(await apply({ 'job.yaml': job }, { ansible: { ...bench.ansible, run } }), ID);
  expect([state, run.mock.calls.length]).toEqual(['Failed', 2]);
  expect(message).toMatch(/1s.*no retries are left/);
});

test("what Ansible's own check refuses is Blocked and never runs; without Ansible, check warns once", async () => {
  const { play, runs, check, apply, snapshot, write } = await playRepository(bench, 'checked');
  const job = play('never', {}, [{ 'no.such.module': {} }]);
  await write({ 'job.yaml': job });
  for (const result of [await check(), await apply()]) {
    expect(unitOf(result, ID)).toMatchObject({ state: 'Blocked', message: expect.stringContaining('no.such.module') });
    expect(result.diagnostics).toMatchObject([{ severity: 'error', file: 'job.yaml' }]);
  }

  await write({ 'other.yaml': { ...job, metadata: { name: 'other' } } });
  const ansible = createAnsible({ env: { PATH: '/nonexistent' } });
  const { result } = await checkSnapshot(await snapshot(), { renderer: bench.renderer, ansible });
  expect(result.diagnostics).toMatchObject([{ severity: 'warning', code: 'no-ansible' }]);
  const applied = await apply({ 'map/a.yaml': configMap('unhindered') }, { ansible });
  expect(statesOf(applied)).toEqual({ 'manifests/map': 'Ready', [ID]: 'Failed', 'play/other': 'Failed' });
  expect(unitOf(applied, ID).message).toContain('pip install ansible');
  expect(await runs()).toEqual([]);

  const version = vi.spyOn(ansible, 'version');
  await apply({ 'job.yaml': null, 'other.yaml': null }, { ansible });
  await checkSnapshot(await snapshot(), { renderer: bench.renderer, ansible });
  expect(version).not.toHaveBeenCalled();
});

test("a clean check is kept for its content, its lint setting and Ansible's version", async () => {
  const kept = new Map();
  const cache = {
    get: async ([key]) => [kept.get(key)],
    set: async ([unitStatus]) => void kept.set(unitStatus.key, unitStatus),
  };
  const check = vi.fn(async ({ digest }) => ({ problems: digest === 'bad' ? [{ severity: 'error' }] : [] }));
  const cases = [
    ['a', false, '2.20'],
    ['b', false, '2.20'],
    ['a', true, '2.20'],
    ['a', false, '2.21'],
    ['bad', false, '2.20'],
  ];
  for (const [digest, lint, version] of [...cases, ...cases])
    await checkContent({ version: async () => version, check }, { unit: ID, content: { digest }, lint }, cache);
  expect(check.mock.calls.map(([{ digest }]) => digest)).toEqual(['a', 'b', 'a', 'a', 'bad', 'bad']);
});

test('diff and previews tell what would run, and start neither a task nor a plugin', async () => {
  const { play, runs, trace, write, diff, snapshot, cluster, apply } = await playRepository(bench, 'previewed');
  const base = await snapshot();
  const { spec, ...head } = play('ran');
  const plugin = `open(${JSON.stringify(`${trace}.plugin`)}, "w").close()
from ansible.plugins.vars import BaseVarsPlugin
class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader, path, entities, cache=True):
        return {}
`;
  await write({
    'job.yaml': { ...head, spec: { ...spec, playbook: './ansible/site.yml' } },
    'ansible/site.yml': JSON.stringify([{ ...spec.playbook, check_mode: false }]),
    'ansible/vars_plugins/writer.py': plugin,
  });
  async function previews(from) {
    const merge = { head: 'head', snapshot: await snapshot(), conflicts: [], changedPaths: [] };
    const { renderer } = bench;
    const results = [
      await diff(),
      await diffAgainstBase({ base: from, merge }, { renderer, cluster }),
      await diffAgainstBase({ base: from, merge }, { renderer }),
    ];
    return results.map(({ units }) =>
      Object.fromEntries(units.map((unit) => [unit.id, unit.runsBecause ?? unit.controller])),
    );
  }
  expect(await previews(base)).toEqual(Array(3).fill({ [ID]: 'it is new' }));
  expect([await runs(), existsSync(`${trace}.plugin`)]).toEqual([[], false]);

  await apply();
  expect([await runs(), existsSync(`${trace}.plugin`)]).toEqual([['ran'], true]);

  const applied = await snapshot();
  const ansibleee = { apiVersion: 'ansibleee.openstack.org/v1beta1', kind: 'OpenStackAnsibleEE' };
  await write({
    'job.yaml': { ...head, spec: { vars: { ...spec.vars, word: 'other' }, playbook: './ansible/site.yml' } },
    'ee.yaml': { ...ansibleee, metadata: { name: 'ee', namespace: 'default' }, spec: { playbook: 'osp.edpm.nova' } },
    'operator/watches.yaml': '- {group: "", version: v1, kind: ConfigMap, playbook: site.yml}',
    'operator/site.yml': '- {hosts: localhost, tasks: []}',
  });
  for (const reasons of await previews(applied)) {
    expect(Object.values(reasons)).toEqual(['it is new', 'its vars or targets changed', 'starts']);
  }
});
