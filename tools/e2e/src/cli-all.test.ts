import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createTempDirectory, createWorkingCopy, freePort, startCluster } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { tenantry } from './testing/cli.ts';

const settings = (name, region = name) => `name: ${name}\ninclude: [../../common]\nvars: {region: ${region}}\n`;
const configMap = (size) =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: in-\${region}\ndata:\n  size: ${size}\n`;

let cluster, scratch, kubeconfig;

/** One server stands for `eu` and `us`. Nothing listens for `down`. */
beforeAll(async () => {
  [cluster, scratch] = await Promise.all([startCluster(), createTempDirectory('all')]);
  const config = JSON.parse(await readFile(cluster.productKubeconfig, 'utf8'));
  const [{ context }] = config.contexts;
  config.clusters.push({ name: 'down', cluster: { server: `https://127.0.0.1:${await freePort()}` } });
  config.contexts.push(
    { name: 'eu', context },
    { name: 'us', context },
    { name: 'down', context: { ...context, cluster: 'down' } },
  );
  kubeconfig = join(scratch.path, 'kubeconfig');
  await writeFile(kubeconfig, JSON.stringify(config));
});
afterAll(() => Promise.all([cluster?.stop(), scratch?.remove()]));

async function fleet() {
  const copy = await createWorkingCopy();
  onTestFinished(copy.remove);
  await copy.commit('Start', {
    'clusters/eu/tenantry.yaml': settings('eu'),
    'clusters/us/tenantry.yaml': settings('us'),
    'common/web.yaml': `apiVersion: tenantry.dev/v1alpha1\nkind: Release\nmetadata: {name: web, namespace: default}\nspec: {directory: ./web, substitute: true}\n`,
    'common/web/a.yaml': configMap('small'),
  });
  return { copy, run: (...args) => tenantry(args, { cwd: copy.dir, env: { KUBECONFIG: kubeconfig } }) };
}

test('check --all tells a shared fault once, and finds two instances with one name', async () => {
  const { copy, run } = await fleet();
  await copy.write({ 'common/web/a.yaml': configMap('${size}'), 'clusters/copy/tenantry.yaml': settings('us') });
  const [text, { json }, without] = await Promise.all([
    run('check', '--all'),
    run('check', '--all', '-o', 'json'),
    run('check'),
  ]);
  expect(text.code).toBe(1);
  expect(text.stdout).toMatch(/^eu +clusters\/eu +1 Blocked$/m);
  expect(text.stdout.match(/has no "size"/g)).toHaveLength(1);
  expect(json.instances.map(({ path }) => path)).toEqual(['clusters/copy', 'clusters/eu', 'clusters/us']);
  expect(json.diagnostics.map(({ code, severity, instances }) => `${severity} ${code} ${instances.sort()}`)).toEqual([
    'error unknown-var eu,us',
    'error duplicate-instance us',
    'error duplicate-instance us',
  ]);
  expect(without.stdout).toMatch(/^clusters\/copy\/tenantry.yaml\n[^]*warning: the name "us" is also that of/);
});

test('--unit takes the instances that have it, and broken settings are not taken for its absence', async () => {
  const { copy, run } = await fleet();
  await copy.write({
    'clusters/us/tenantry.yaml': 'name: us\nvars:\n\tregion: us\n',
    'clusters/bare/tenantry.yaml': 'name: bare\n',
  });
  const unit = ['--unit', 'release/default/web'];
  const [all, one] = await Promise.all([
    run('check', '--all', ...unit, '-o', 'json'),
    run('check', '--path', 'clusters/us', ...unit),
  ]);
  expect([all.code, all.json.instances.map(({ path }) => path)]).toEqual([1, ['clusters/eu', 'clusters/us']]);
  expect(one.stderr).toContain('perhaps because a file cannot be read: clusters/us/tenantry.yaml:3');
});

test('diff and status ask each cluster, and name the one that does not answer', async () => {
  const { copy, run } = await fleet();
  await run('apply', '--path', 'clusters/eu');
  const first = await run('diff', '--all', '-o', 'json');
  expect(first).toMatchObject({
    code: 1,
    json: {
      instances: [
        { instance: 'eu', units: [{ changes: [] }] },
        { instance: 'us', units: [{ changes: [{ action: 'create', name: 'in-us' }] }] },
      ],
    },
  });

  await copy.commit('Add a cluster', { 'clusters/down/tenantry.yaml': settings('down') });
  await copy.write({ 'common/web/a.yaml': configMap('large'), 'clusters/new/tenantry.yaml': settings('new') });
  const [status, diff, comment] = await Promise.all([
    run('status', '--all', '--path', 'clusters'),
    run('diff', '--all'),
    run('diff', '--all', '--base', 'HEAD~0', '-o', 'markdown'),
  ]);
  expect([status.code, diff.code, comment.code]).toEqual([2, 2, 2]);
  expect(status.stdout).toMatch(
    /^down +not asked\neu +\w{7} +1 Ready\nnew +not asked\nus +not asked\n\nerror: down could not be asked: /m,
  );
  expect(diff.stdout).toMatch(/^# eu\n[^]*\+ +size: large[^]*^# us\n[^]*Not asked: down, new\.\n$/m);
  expect(comment.stdout).toMatch(/^### .*`down` could not be asked[^]*in-eu/);
  expect(comment.stdout).toMatch(/`new`.*The merge adds this instance/);
});

test('one comment folds what is equal in all instances', async () => {
  const { copy, run } = await fleet();
  const shared = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: shared, namespace: default}\ndata: {a: one}\n';
  await copy.commit('Share', { 'common/shared.yaml': shared, 'clusters/old/tenantry.yaml': settings('old') });
  await copy.git('rm', '-q', 'clusters/old/tenantry.yaml');
  await copy.commit('Change', { 'common/shared.yaml': shared.replace('one', 'two') });
  const { code, stdout } = await run('diff', '--all', '--base', 'HEAD~1', '--offline', '-o', 'markdown');
  expect(code).toBe(1);
  expect(stdout).toContain('2 clusters');
  expect(stdout).toMatch(/`old`.*The merge removes this instance/);
});
