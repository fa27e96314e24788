import { createCatalogReader } from '@tenantry/catalog';
import { KINDS } from '@tenantry/commands';
import { digestOf } from '@tenantry/model';
import { snapshotOfFiles } from '@tenantry/pipeline';
import { PriorityGate } from '@tenantry/service';
import { expect, onTestFinished, test, vi } from 'vitest';
import { headerOf } from '../notes.ts';
import { nameOnForgeOf, SourceOrigin } from './source-origin.ts';
import { TeamPulls } from './team-pulls.ts';

const POLL_MS = 15_000;
const HOUR_MS = 3_600_000;
const urlOf = (team) => `https://git.example/${team}/app.git`;
const json = (apiVersion, kind, metadata, spec) => JSON.stringify({ apiVersion, kind, metadata, spec });

function treeOf(revision, texts) {
  return {
    revision,
    files: new Map(Object.entries(texts).map(([path, text]) => [path, { type: 'file', oid: digestOf(text) }])),
    read: async (path) => Buffer.from(texts[path]),
  };
}

/** A repository with one commit, whose forge notes each request. */
function teamOf(name, requests) {
  const files = { 'a.json': json('v1', 'ConfigMap', { name: 'a' }) };
  const repository = {
    firstParents: async (oid) => [{ oid, parents: [] }],
    tree: async (revision) => treeOf(revision, files),
    history: async (oid) => [{ oid, message: '', parents: [] }],
    whyUntrusted: async () => undefined,
    defaultBranch: async () => 'main',
  };
  const answers = {
    listPulls: () => [],
    listStatuses: () => [{ context: 'tenantry/prod/apply', state: 'success', description: '' }],
    listComments: () => [],
    getPull: () => undefined,
    listPushes: () => ({ pushes: [{ head: 'head', comments: [1, 2] }], pushers: [] }),
    canWrite: () => true,
  };
  const forge = Object.fromEntries(
    Object.keys(answers).map((method) => [method, async (...args) => (requests.push(name), answers[method](...args))]),
  );
  const at = (revision) => ({ repository, tree: treeOf(revision, files), branch: 'main' });
  return { answers, forge, at, checkout: at(`first-of-${name}`) };
}

async function start(amount, { urls = {}, others = {} } = {}) {
  const requests = [];
  const teams = new Map(Array.from({ length: amount }, (_, index) => [`t${index}`, teamOf(`t${index}`, requests)]));
  const files = { 'tenantry.yaml': 'name: prod' };
  for (const name of teams.keys()) {
    files[`${name}.json`] = json('miscscripts.pnnl.gov/v1beta1', 'TenantNamespace', { name }, {});
    const spec = { repo: urls[name] ?? urlOf(name) };
    files[`${name}-source.json`] = json('tenantry.dev/v1alpha1', 'Source', { name: 'app', namespace: name }, spec);
  }
  const listed = () => [{ name: 'prod', path: '.' }, ...Object.keys(others).map((name) => ({ name, path: name }))];
  for (const [name, spec] of Object.entries(others)) {
    files[`${name}/tenantry.yaml`] = `name: ${name}`;
    files[`${name}/source.json`] = json('tenantry.dev/v1alpha1', 'Source', { name: 'app', namespace: 't0' }, spec);
  }
  const reader = createCatalogReader({ kinds: KINDS });
  const fetcher = { fetch: async ({ team }) => teams.get(team).checkout };
  const read = (revision) => snapshotOfFiles('.', treeOf(revision, files), reader, '.', fetcher);
  const first = await read('platform');

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  const stopping = new AbortController();
  const log = { child: () => log, info() {}, warn() {}, error: vi.fn() };
  const connect = async ({ team }) => ({ forge: teams.get(team).forge });
  const pulls = new TeamPulls(
    { reader, pollMs: POLL_MS, log, stopping: stopping.signal, listed, connect },
    { url: urlOf('platform'), branch: 'main' },
  );
  const priorityGate = new PriorityGate();
  const claim = vi.spyOn(priorityGate, 'claim');
  const view = { records: new Map(), suspensions: [] };
  const led = pulls.join('prod', { priorityGate, live: { view } }, () => undefined);
  function sync(snapshot) {
    led.tipChanged(snapshot, false);
    led.passEnded({ snapshot, departed: [], superseded: false, result: { units: [], diagnostics: [] } });
  }
  sync(first);
  void pulls.run();
  onTestFinished(() => {
    stopping.abort();
    vi.useRealTimers();
  });

  /** The teams whose forges are asked, once for each request. */
  async function during(milliseconds, act) {
    requests.length = 0;
    await act?.();
    await vi.advanceTimersByTimeAsync(milliseconds);
    return [...requests];
  }
  return { pulls, led, teams, claim, log, during, sync: async (revision) => sync(await read(revision)) };
}

test('200 idle repositories stay within their budget, and news of one asks no other', async () => {
  const { pulls, teams, during, sync, log } = await start(200);
  const starting = await during(2.1 * HOUR_MS);
  expect(new Set(starting).size).toBe(200);
  const polling = await during(HOUR_MS / 3);
  expect(new Set(polling).size).toBe(200);
  expect(polling.length).toBeLessThanOrEqual(1440 / 3 + 2);

  expect(new Set(await during(1000, () => pulls.hint('t7/app')))).toEqual(new Set(['t7']));
  await during(HOUR_MS / 6);
  expect((await during(HOUR_MS / 3)).length).toBeLessThanOrEqual(96 / 3 + 2);

  expect(await during(1000, () => sync('next-of-platform'))).toEqual([]);
  const moved = teams.get('t9');
  moved.checkout = moved.at('second');
  expect(new Set(await during(1000, () => sync('next-of-platform')))).toEqual(new Set(['t9']));
  expect(log.error).not.toHaveBeenCalled();
});

test('a forge that hangs or has vanished holds up no other, and is asked no more often', async () => {
  const { teams, during, claim } = await start(3);
  teams.get('t0').answers.listPulls = () => new Promise(() => undefined);
  teams.get('t1').answers.listPulls = () => Promise.reject(new Error('not found'));
  await during(2.5 * POLL_MS);
  const asked = await during(40 * POLL_MS);
  const countOf = (team) => asked.filter((name) => name === team).length;
  expect([countOf('t0'), countOf('t2')]).toEqual([0, 80]);
  expect(countOf('t1')).toBeLessThanOrEqual(80);
  expect(claim).not.toHaveBeenCalled();
});

test("a search for confirmations waits a moment for that repository's forge, and for no other", async () => {
  const { teams, led, during } = await start(2);
  teams.get('t0').answers.listPulls = () => new Promise(() => undefined);
  await during(2 * POLL_MS);
  const ended = [];
  for (const commit of ['first-of-t0', 'first-of-t1', 'platform'])
    void led.scanned([commit]).then(() => ended.push(commit));
  await during(0);
  expect(ended.toSorted()).toEqual(['first-of-t1', 'platform']);
  await during(3000);
  expect(ended).toHaveLength(3);
});

test("a Source that names the platform's own branch gets no say in its pull requests", async () => {
  const { during } = await start(2, { urls: { t0: 'git@git.example:Platform/app' } });
  expect(new Set(await during(2 * POLL_MS))).toEqual(new Set(['t1']));
});

test("whatever a team's forge claims, it confirms only that repository's units", async () => {
  const { teams, led, during, log } = await start(2);
  const { answers } = teams.get('t0');
  const pull = { number: 1, state: 'merged', author: 'a', head: 'head', mergedAs: 'platform', version: '1' };
  const confirmed = [['prod', ['manifests/@t0/app', 'manifests/@t1/app', 'tenant/t0', 'tenant/t1']]];
  answers.listPulls = (state) => (state === 'merged' ? [pull] : []);
  answers.listComments = () => [
    { id: 1, author: 'b', body: '/confirm-prune' },
    { id: 2, own: true, body: headerOf(['prod'], 'reply:1:confirm-prune', { confirmed }) },
  ];
  await during(2 * POLL_MS);
  expect(log.error.mock.calls).toEqual([]);
  expect(led.confirmations()).toEqual([['platform', ['manifests/@t0/app']]]);
});

test('a merge waits for the instances that are not led and follow the same branch, and for no others', async () => {
  const treeIn = vi.spyOn(SourceOrigin.prototype, 'treeIn');
  onTestFinished(() => treeIn.mockRestore());
  const repo = urlOf('t0');
  const others = {
    same: { repo },
    named: { repo, branch: 'main' },
    next: { repo, branch: 'next' },
    tagged: { repo, tag: 'v1' },
    other: { repo: urlOf('t1') },
  };
  await start(1, { others });
  const [origin] = treeIn.mock.contexts;
  expect(await origin.leftOut()).toEqual(['same', 'named']);
});

test.each([
  ['https://git.example:8443/pay/shop', 'git.example:8443/pay/shop'],
  ['https://git.example:443/pay/shop', 'git.example/pay/shop'],
  ['ssh://git@git.example:2222/pay/shop', 'git.example/pay/shop'],
])("%s is named with its forge's port", (url, name) => expect(nameOnForgeOf(url)).toBe(name));
