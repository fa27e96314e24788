import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { createTempDirectory, createWorkingCopy, startCluster } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { apply } from './apply.ts';
import { diff } from './diff.ts';
import { check } from './offline.ts';
import { status } from './status.ts';

const configMap = (name, size = 'small') =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}, namespace: default}\ndata: {size: ${size}}\n`;
const UNREADABLE = 'kind: [ConfigMap\n';
const WEB = 'manifests/web';

let cluster, scratch, kubeconfig;

/** One server stands for both instances. */
beforeAll(async () => {
  [cluster, scratch] = await Promise.all([startCluster(), createTempDirectory('fleet')]);
  const config = JSON.parse(await readFile(cluster.productKubeconfig, 'utf8'));
  config.contexts.push(
    ...['eu', 'us', 'applied', 'unapplied'].map((name) => ({ name, context: config.contexts[0].context })),
  );
  kubeconfig = join(scratch.path, 'kubeconfig');
  await writeFile(kubeconfig, JSON.stringify(config));
});
afterAll(() => Promise.all([cluster?.stop(), scratch?.remove()]));

async function fleet(files = {}) {
  const copy = await createWorkingCopy();
  onTestFinished(copy.remove);
  await copy.commit('Start', {
    'eu/tenantry.yaml': 'name: eu\n',
    'eu/web/a.yaml': configMap('eu-web'),
    'us/tenantry.yaml': 'name: us\n',
    'us/other/a.yaml': configMap('us-other'),
    ...files,
  });
  return copy;
}

async function run(command, { dir }, options = {}) {
  const [stdout, stderr] = [process.stdout, process.stderr].map((each) =>
    vi.spyOn(each, 'write').mockReturnValue(true),
  );
  try {
    const code = await command(dir, { all: true, unit: [WEB], output: 'json', kubeconfig, ...options });
    const { instances = [], diagnostics } = JSON.parse(String(stdout.mock.lastCall[0]));
    const units = Object.fromEntries(instances.map(({ instance, units }) => [instance, units?.map(({ id }) => id)]));
    return { code, units, instances, files: diagnostics.map(({ file }) => file) };
  } finally {
    for (const spy of [stdout, stderr]) spy.mockRestore();
  }
}

test('--unit takes no other unit of an instance that has an unreadable file, and tells of that file', async () => {
  const copy = await fleet();
  await copy.write({
    'eu/web/a.yaml': configMap('eu-web', 'large'),
    'us/other/a.yaml': configMap('us-other', 'large'),
    'us/new/a.yaml': UNREADABLE,
  });
  const expected = { units: { eu: [WEB], us: [] }, files: ['us/new/a.yaml'] };
  expect(await run(check, copy)).toMatchObject({ code: 1, ...expected });
  expect(await run(diff, copy)).toMatchObject({ code: 2, ...expected });
  expect(await run(diff, copy, { base: 'HEAD', offline: true })).toMatchObject({ code: 2, ...expected });
});

test('--unit leaves out an instance that lacks the unit, also one that the change adds', async () => {
  const copy = await fleet();
  await copy.write({ 'asia/tenantry.yaml': 'name: asia\n' });
  const { code, units } = await run(diff, copy, { base: 'HEAD', offline: true });
  expect([code, units]).toEqual([0, { eu: [] }]);
});

test('--unit takes an instance that the change removes only if that has the unit', async () => {
  const copy = await fleet();
  await copy.git('rm', '-qr', 'us');
  const of = (id) => run(diff, copy, { base: 'HEAD', offline: true, unit: [id] });
  expect([(await of('manifests/other')).code, (await of(WEB)).code]).toEqual([1, 0]);
  await expect(of('manifests/ohter')).rejects.toThrow('there is no unit "manifests/ohter"');
});

test('a conflict is not taken for the absence of a unit that the change adds', async () => {
  const copy = await fleet();
  await copy.commit('Enlarge', { 'us/other/a.yaml': configMap('us-other', 'large') });
  await copy.git('tag', 'base');
  await copy.git('checkout', '-q', '-b', 'change', 'HEAD~1');
  await copy.commit('Add', { 'us/other/a.yaml': configMap('us-other', 'tiny'), 'us/new/a.yaml': configMap('us-new') });
  const { code, instances } = await run(diff, copy, { base: 'base', offline: true, unit: ['manifests/new'] });
  expect([code, instances.at(-1).conflicts]).toEqual([2, ['us/other/a.yaml']]);
});

test('diff --unit shows the deletion where only the cluster still has the unit', async () => {
  const copy = await fleet({ 'us/web/a.yaml': configMap('us-web') });
  await run(apply, copy, { path: 'us', unit: undefined, timeout: 60_000, ansibleConcurrency: 1 });
  const deletion = { instance: 'us', units: [{ id: WEB, changes: [{ action: 'delete', name: 'us-web' }] }] };

  await copy.git('rm', '-q', 'us/web/a.yaml');
  expect(await run(diff, copy)).toMatchObject({ code: 1, instances: [{ instance: 'eu' }, deletion] });
  await copy.git('rm', '-q', 'eu/web/a.yaml');
  expect(await run(diff, copy)).toMatchObject({ code: 1, instances: [deletion] });
  await expect(run(diff, copy, { unit: ['manifests/wbe'] })).rejects.toThrow('there is no unit "manifests/wbe"');
});

test('status fails for an instance that was never applied, and lists a Ready unit that git suspends', async () => {
  const copy = await fleet({
    'more/applied/tenantry.yaml': 'name: applied\n',
    'more/applied/web/a.yaml': configMap('applied-web'),
    'more/unapplied/tenantry.yaml': 'name: unapplied\n',
  });
  const options = {
    path: 'more/applied',
    unit: undefined,
    confirmTarget: true,
    timeout: 60_000,
    ansibleConcurrency: 1,
  };
  await run(apply, copy, options);
  const suspended = 'metadata: {annotations: {tenantry.dev/suspend: "true"}, ';
  await copy.write({ 'more/applied/web/a.yaml': configMap('applied-web').replace('metadata: {', suspended) });
  await run(apply, copy, options);

  const stdout = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  onTestFinished(() => stdout.mockRestore());
  const code = await status({ all: true, path: join(copy.dir, 'more'), output: 'text', kubeconfig });
  const text = stripVTControlCharacters(String(stdout.mock.lastCall[0]));
  expect.soft([code, text]).toEqual([2, expect.stringContaining('the cluster has no instance "unapplied"')]);
  expect(text).toMatch(/^manifests\/web +Ready +applied +suspended by tenantry.dev\/suspend$/m);
});
