import { createCatalogReader } from '@tenantry/catalog';
import { LIMITS } from '@tenantry/model';
import { snapshotOf } from '@tenantry/pipeline';
import { expect, test } from 'vitest';
import {
  catalogWithSources,
  configMap,
  errorCodes,
  kinds,
  object,
  source,
  tenant,
  treeOf,
} from '../testing/repository.ts';

const REPO = 'repo: "https://git.example.org/pay/app.git"';
const PLATFORM = {
  'tenantry.yaml': 'name: test',
  'tenants.yaml': `${tenant('pay')}---\n${tenant('web')}`,
  'app.yaml': source('app', 'pay', `{${REPO}, path: deploy}`),
  'site.yaml': source('site', 'web'),
};
const SITE = { '@web/site/a.yaml': configMap('a') };
const read = (files) => catalogWithSources({ ...PLATFORM, ...SITE, ...files });
const release = (chart) => object('tenantry.dev/v1alpha1', 'Release', 'shop', { rest: `spec: {chart: ${chart}}` });
const CHART = 'apiVersion: v2\nname: app\nversion: 1.0.0\n';

function expectHeldAlone(catalog, message) {
  expect(catalog.units.get('source/pay/app').errors[0].message).toMatch(message);
  expect(catalog.unreadable).toMatchObject([{ file: '@pay/app', team: 'pay' }]);
  expect(errorCodes(catalog)).toMatchObject({ 'manifests/@web/site': [], 'source/web/site': [] });
  expect([...catalog.units.values()].filter(({ team }) => team === 'pay')).toEqual([]);
}

test('only the path is read, which may use the rest of its repository, under the same ids in every instance', async () => {
  const shared = Object.entries(PLATFORM).filter(([file]) => file !== 'tenantry.yaml');
  const catalog = await catalogWithSources(
    {
      ...Object.fromEntries(shared.map(([file, text]) => [`common/${file}`, text])),
      'clusters/a/tenantry.yaml': 'name: a\ninclude: [../../common]\noverrides: {source/pay/app: {branch: next}}',
      '@pay/app/deploy/a.yaml': `${configMap('a')}---\n${release('../chart')}`,
      '@pay/app/chart/Chart.yaml': CHART,
      '@pay/app/test/fixture.yaml': 'kind: [',
      '@pay/app/deploy/tenantry.yaml': 'name: mine\nteams: ../../..',
    },
    'clusters/a',
  );
  expect(catalog.diagnostics).toEqual([]);
  expect([...catalog.units.values()].filter(({ team }) => team).map(({ id }) => id)).toEqual([
    'manifests/@pay/app/deploy',
    'release/pay/shop',
  ]);
  expect(catalog.sources.get('@pay/app')).toMatchObject({ team: 'pay', branch: 'next', path: 'deploy' });
});

test.each([
  ['repo: /var/lib/secrets', 'must be https'],
  ['repo: "file:///var/lib/secrets"', 'must be https'],
  ['repo: ../other', 'must be https'],
  ['repo: "ext::sh -c id"', 'must be https'],
  ['repo: "https://user:canary@git.example.org/a.git"', 'no password'],
  ['repo: "ssh://-oProxyCommand=id/a"', 'must be https'],
  ['repo: "git@git.example.org:-a"', 'must be https'],
  [`${REPO}, branch: a, tag: b`, 'only one of'],
  [`${REPO}, branch: --upload-pack`, 'git allows'],
  [`${REPO}, commit: abc1234`, '40 digits'],
  [`${REPO}, path: ../../teams`, 'of that repository'],
  [`${REPO}, secretRef: {name: a, namespace: web-admin}`, 'namespace'],
])('%s is refused, and its team alone is held', async (spec, message) => {
  const catalog = await read({ 'app.yaml': source('app', 'pay', `{${spec}}`), '@pay/app/a.yaml': configMap('a') });
  expectHeldAlone(catalog, message);
  expect(JSON.stringify(catalog.diagnostics)).not.toContain('canary');
});

test.each(['git@git.example.org:pay/app.git', 'ssh://git@git.example.org:2222/pay/app', 'http://[::1]:3000/a/b.git'])(
  '%s is a repository',
  async (repo) => {
    expect((await read({ 'app.yaml': source('app', 'pay', `{repo: "${repo}"}`) })).diagnostics).toEqual([]);
  },
);

test("a Source that names no tenant may be any team's, so nothing is removed", async () => {
  const catalog = await read({ 'app.yaml': source('app', '""') });
  expect(catalog.unreadable.map(({ file, team }) => [file, team])).toEqual([['app.yaml', undefined]]);
});

test('a repository is not told to exclude a file, as it has no settings', async () => {
  const { diagnostics } = await read({
    '@pay/app/deploy/notes.yaml': 'a: [',
    '@pay/app/deploy/link.yaml': { link: 'nowhere.yaml' },
    '@pay/app/deploy/unused/kustomization.yaml': '{}',
  });
  expect(diagnostics.map(({ message }) => message)).toEqual(Array(3).fill(expect.stringContaining('move it out of')));
});

const many = (count, text) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`@pay/app/deploy/${at}.json`, text]));

test.each([
  ['is missing', {}, /path "deploy" does not exist/],
  [
    'is a kustomization',
    { '@pay/app/deploy/kustomization.yaml': '{}' },
    /is a kustomization .* Release whose "kustomize"/,
  ],
  ['is a chart', { '@pay/app/deploy/Chart.yaml': CHART }, /is a Helm chart .* Release whose "chart"/],
  ['is a submodule', { '@pay/app/deploy': { submodule: true } }, /submodule/],
  ["links to another team's", { '@pay/app/deploy': { link: '../../@web/site' } }, /leads out/],
  [
    "links to the platform's chart",
    { '@pay/app/deploy': { link: '../../chart' }, 'chart/Chart.yaml': CHART },
    /leads out/,
  ],
  ['holds too much', many(5, Buffer.alloc(LIMITS.sourceDefinitionBytes / 4)), /more than 16 MiB/],
])('a path that %s is unreadable, and not empty', async (_, files, message) => {
  expectHeldAlone(await read(files), message);
});

test('a repository that cannot be fetched or read is unreadable, and so is one whose home is taken', async () => {
  const readWith = (fetched, files = {}) =>
    createCatalogReader({ kinds }).read(treeOf({ ...PLATFORM, ...files }), '.', async ({ team }) =>
      team === 'pay' ? fetched : { tree: treeOf({ 'a.yaml': configMap('a') }) },
    );
  const tree = treeOf({ 'deploy/a.yaml': configMap('a') });
  expectHeldAlone(await readWith({ fault: 'cannot reach it' }), /cannot reach it/);
  expectHeldAlone(await readWith({ tree: { ...tree, read: () => Promise.reject(new Error('cut off')) } }), /cut off/);
  expectHeldAlone(await readWith({ tree }, { '@pay/README.md': '' }), /rename that/);
});

test("a team's directory and repositories wait for each other's units, and cannot both define one", async () => {
  const catalog = await read({
    'tenantry.yaml': 'name: test\nteams: teams',
    'chart/Chart.yaml': CHART,
    'teams/pay/a.yaml': `${configMap('a')}---\n${release('../../chart')}`,
    '@pay/app/deploy/a.yaml': release('../../../chart'),
    '@pay/app/deploy/b.yaml': configMap('b', { annotations: { 'depends-on': 'manifests/teams/pay' } }),
  });
  expect(errorCodes(catalog)).toMatchObject({
    'manifests/@pay/app/deploy': [],
    'release/pay/shop': ['duplicate-release'],
  });
});

test('a commit to one repository reads no file of another, or of the platform', async () => {
  const reader = createCatalogReader({ kinds });
  const [platform, site] = [treeOf(PLATFORM), treeOf({ 'a.yaml': configMap('a') })];
  for (const name of 'abcdefgh') {
    const app = treeOf({ 'deploy/a.yaml': configMap(name), 'deploy/same.yaml': configMap('same') });
    await reader.read(platform, '.', async ({ team }) => ({ tree: team === 'pay' ? app : site }));
    if (name !== 'a') expect([platform.reads, site.reads, app.reads]).toEqual([[], [], ['deploy/a.yaml']]);
    for (const { reads } of [platform, site]) reads.length = 0;
  }
});

/** Its commits are in a line, newest first, and each is named by its time. */
function repositoryOf(commits) {
  const line = commits.map(([time, , message = ''], index) => ({
    oid: String(time),
    message,
    parents: commits.slice(index + 1, index + 2).map(([parent]) => String(parent)),
  }));
  const indexOf = (commit) => line.findIndex(({ oid }) => oid === commit);
  return {
    history: async (commit) => line.slice(indexOf(commit)),
    firstParents: async (commit) => line.slice(indexOf(commit)),
    tree: async (commit) => ({ ...treeOf(commits[indexOf(commit)][1]), revision: commit }),
    identify: async (oid) => ({ head: { oid, time: Number(oid) } }),
    whyUntrusted: async () => undefined,
  };
}

test.each([
  ['an unrelated commit of the platform', 40, { 'README.md': '' }, ['release/pay/shop']],
  ['an earlier change to its chart', 25, { 'chart/templates/a.yaml': '' }, ['release/pay/shop']],
  ['a later change to its chart', 40, { 'chart/templates/a.yaml': '' }, []],
])("a team's trailer for a unit that stays, with %s", async (_, time, change, confirmed) => {
  const files = { ...PLATFORM, 'chart/Chart.yaml': CHART, 'chart/templates/a.yaml': configMap('a') };
  const repository = repositoryOf([
    [time, { ...files, ...change }],
    [10, files],
  ]);
  const own = repositoryOf([
    [30, { 'deploy/a.yaml': release('../../../chart, values: {few: true}') }, 'Shrink\n\nTenantry-Prune: confirm'],
    [20, { 'deploy/a.yaml': release('../../../chart') }],
  ]);
  const checkout = { repository: own, tree: await own.tree('30') };
  const fetcher = { fetch: async ({ team }) => (team === 'pay' ? checkout : {}), promptly: (work) => work };
  const reader = createCatalogReader({ kinds });
  const snapshot = await snapshotOf({ repository, reader, commit: String(time), fetcher });
  expect(await snapshot.confirmed(['release/pay/shop'], () => undefined)).toEqual(confirmed);
});
