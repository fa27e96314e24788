import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createTempDirectory, createWorkingCopy, freePort, run, startCluster, startProcess } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';

const ROOT = resolve(fileURLToPath(new URL('../../..', import.meta.url)));
const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

let cluster, source, scratch;
const npm = (cwd, ...args) => run('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], { cwd });
const filesIn = (directory) =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' })
    .filter((name) => statSync(join(directory, name)).isFile())
    .sort();

beforeAll(async () => {
  [cluster, source, scratch] = await Promise.all([
    startCluster({ controllers: false }),
    createWorkingCopy(),
    createTempDirectory('package'),
  ]);
  const listing = execFileSync('git', ['ls-files', '-coz', '--exclude-standard'], { cwd: ROOT, encoding: 'utf8' });
  for (const file of listing.split('\0').filter((name) => name && existsSync(join(ROOT, name)))) {
    mkdirSync(dirname(join(source.dir, file)), { recursive: true });
    copyFileSync(join(ROOT, file), join(source.dir, file));
  }
  await source.commit('The working tree');
});
afterAll(() => Promise.all([cluster?.stop(), source?.remove(), scratch?.remove()]));

/** Saves a second install, which the test of git covers. Where hard links fail, `npm pack` installs for itself. */
async function borrowDependencies() {
  const directories = Object.keys(JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8')).packages)
    .filter((path) => !path.includes('node_modules'))
    .map((workspace) => join(workspace, 'node_modules'))
    .filter((path) => existsSync(join(ROOT, path)));
  try {
    for (const path of directories) await run('cp', ['-al', join(ROOT, path), join(source.dir, path)]);
  } catch {
    await source.write(Object.fromEntries(directories.map((path) => [path, null])));
  }
}

function expectWholePackage(directory) {
  const files = filesIn(directory);
  expect(files).toEqual(
    expect.arrayContaining([
      'LICENSE',
      'dist/web/index.html',
      'manifests/crds/units.yaml',
      'manifests/kustomization.yaml',
      'packages/render/chart/Chart.yaml',
    ]),
  );
  expect(files.filter((file) => /\.ts$|\.map$|node_modules|earlier/.test(file))).toEqual([]);
  const read = (file) => readFileSync(join(directory, file), 'utf8');
  const machinePaths = [source.dir, `${ROOT}/node_modules`, 'git-clone'];
  expect(files.filter((file) => machinePaths.some((path) => read(file).includes(path)))).toEqual([]);

  // esbuild names each module that it has bundled in a comment.
  const chunks = files.filter((file) => file.startsWith('dist/chunks/')).map(read);
  const bundled = new Set(chunks.join('').match(/(?<=^\/\/ \S*node_modules\/)(?:@[\w.-]+\/)?[\w.-]+/gm));
  const notices = read('dist/third-party-licenses.txt');
  expect(bundled).toContain('fastify');
  expect([...bundled].filter((name) => !notices.includes(`=\n${name} `))).toEqual([]);
  expect(notices).toContain('Permission is hereby granted');
}

async function expectToWork(program, name) {
  const platform = await createWorkingCopy();
  onTestFinished(() => platform.remove());
  const env = { PATH: process.env.PATH, HOME: scratch.path, KUBECONFIG: cluster.productKubeconfig };
  const tenantry = (...args) => run(program, args, { cwd: platform.dir, env });
  expect(await tenantry('--version')).toBe(`${version}\n`);

  await tenantry('init', '--name', name);
  // Both installations share the cluster, so each gets a tenant of its own.
  const renamed = (file) => readFileSync(join(platform.dir, file), 'utf8').replaceAll(/: example$/gm, `: ${name}`);
  await platform.write({ 'tenants/example.yaml': renamed('tenants/example.yaml') });
  await platform.write({ 'manifests/welcome.yaml': renamed('manifests/welcome.yaml') });
  await tenantry('apply');
  const welcome = `/api/v1/namespaces/${name}/configmaps/welcome`;
  expect(await cluster.get(welcome)).toBeDefined();

  const served = renamed('manifests/welcome.yaml').replace(/message: .*/, 'message: served');
  await platform.commit('Start', { 'manifests/welcome.yaml': served });
  const listen = `127.0.0.1:${await freePort()}`;
  const args = ['serve', '--repo', platform.dir, '--listen', listen];
  const service = startProcess(program, args, { cwd: scratch.path, env });
  onTestFinished(() => service.stop('SIGKILL'));
  await service.waitUntil(() => expect(service.output()).toContain('"synced"'));
  expect((await cluster.get(welcome)).data.message).toBe('served');

  const page = await (await fetch(`http://${listen}/`)).text();
  const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], `http://${listen}/`));
  expect([script.status, script.headers.get('content-type')]).toEqual([200, expect.stringContaining('javascript')]);
  expect(await service.stop()).toEqual({ code: 0, signal: null });
}

test('the tarball holds all that is needed and nothing else, and runs outside the checkout', async () => {
  await borrowDependencies();
  await source.write({ 'dist/chunks/earlier.js': '', 'dist/web/assets/earlier.js': '' });
  const [{ filename }] = JSON.parse(await npm(source.dir, 'pack', '--json', '--pack-destination', scratch.path));
  expect(filename).toBe(`tenantry-${version}.tgz`);

  const project = join(scratch.path, 'project');
  await npm(scratch.path, 'install', '--prefix', project, `./${filename}`);
  expect(readdirSync(join(project, 'node_modules')).filter((name) => !name.startsWith('.'))).toEqual(['tenantry']);
  expectWholePackage(join(project, 'node_modules/tenantry'));
  await expectToWork(join(project, 'node_modules/.bin/tenantry'), 'tarball');
});

test('a global install from git builds the package, and outlasts its clone', async () => {
  const prefix = join(scratch.path, 'global');
  await npm(scratch.path, 'install', '--global', '--prefix', prefix, `git+file://${source.dir}`);
  expectWholePackage(join(prefix, 'lib/node_modules/tenantry'));
  await expectToWork(join(prefix, 'bin/tenantry'), 'git');
});
