import { createNetwork } from '@tenantry/net';
import { createTempDirectory, eventually, startGitHost } from '@tenantry/sandbox';
import { expect, onTestFinished, test, vi } from 'vitest';
import { TeamSources } from './team-sources.ts';

const HOUR_MS = 3_600_000;

async function setUp(names, pollMs) {
  const [host, data, network] = [await startGitHost(), await createTempDirectory('data'), createNetwork({ env: {} })];
  const copies = await Promise.all(names.map((name) => host.create(`${name}/app`, { 'a.yaml': name })));
  const stops = [];
  const service = { dataDir: data.path, log: { warn: vi.fn() }, onStop: (stop) => stops.unshift(stop) };
  const sources = await TeamSources.open(service, { url: copies[0].url, token: 'ours', network }, pollMs);
  onTestFinished(async () => {
    for (const stop of stops) await stop();
    await Promise.all([host.stop(), data.remove(), network.close()]);
  });
  const defined = new Map(names.map((team, at) => [team, { home: team, team, repo: copies[at].url }]));

  function instance(name) {
    const [onChange, stopping] = [vi.fn(), new AbortController()];
    const { fetcher, follow, isBehind } = sources.of(name, { cluster: undefined, onChange }, stopping.signal);
    async function read() {
      const checkouts = new Map(
        await Promise.all([...defined].map(async ([home, each]) => [home, await fetcher.fetch(each)])),
      );
      follow({ catalog: { sources: defined }, checkouts });
      return checkouts;
    }
    const isBehindAt = (checkouts, revision) =>
      isBehind({ catalog: { sources: defined }, checkouts }, [{ teamDirectory: 'a', revision }]);
    return { fetcher, onChange, read, isBehindAt, stop: () => stopping.abort() };
  }
  const asked = () => host.requests.splice(0).map(({ repository }) => repository);
  return { host, sources, copies, instance, asked };
}

test('instances share a clone, and a commit to one repository asks no other', async () => {
  const { sources, copies, instance, asked } = await setUp(['a', 'b', 'c'], HOUR_MS);
  const [east, west] = [instance('east'), instance('west')];
  const before = await east.read();
  asked();
  expect(await west.read()).toEqual(before);
  expect(asked()).toEqual([]);

  const commit = await copies[1].commit('Edit', { 'a.yaml': 'edited' });
  expect([sources.hint('ops/platform'), sources.hint('B/App')]).toEqual([false, true]);
  await eventually(() => expect([east, west].map(({ onChange }) => onChange.mock.calls.length)).toEqual([1, 1]));
  const after = await east.read();
  expect(after.get('b').tree.revision).toBe(commit);
  expect(['a', 'c'].map((home) => after.get(home) === before.get(home))).toEqual([true, true]);
  expect(new Set(asked())).toEqual(new Set(['b/app']));

  // A commit that someone has applied by hand is fetched before a pass could undo it.
  expect([await east.isBehindAt(after, after.get('a').tree.revision), asked()]).toEqual([false, []]);
  const byHand = await copies[0].commit('Edit', { 'a.yaml': 'edited' });
  expect(await east.isBehindAt(after, byHand)).toBe(true);
  expect((await east.read()).get('a').tree.revision).toBe(byHand);
});

test('a fetch without a login gets nothing from a clone that had one', async () => {
  const { host, copies, instance } = await setUp(['a'], HOUR_MS);
  host.faults.set('a/app', (response, { login }) => (login ? 'pass' : void response.writeHead(401).end()));
  const [{ fetcher }, source] = [instance('only'), { team: 'a', repo: copies[0].url }];
  expect((await fetcher.fetch(source)).tree).toBeDefined();
  expect(await fetcher.fetch({ ...source, isAnonymous: true })).toEqual({
    fault: expect.stringContaining('it needs credentials'),
  });
});

test('an idle poll is one request and no news, and a host that hangs holds up no other', async () => {
  const { host, copies, instance, asked } = await setUp(['a', 'b'], 20);
  const only = instance('only');
  await only.read();
  asked();
  host.faults.set('b/app', () => undefined);
  const answers = [];
  host.faults.set('a/app', (response) => (answers.push(response.req.method), 'pass'));
  await eventually(() => expect(answers.length).toBeGreaterThan(3));
  expect([new Set(answers), only.onChange.mock.calls]).toEqual([new Set(['POST']), []]);

  const commit = await copies[0].commit('Edit', { 'a.yaml': 'edited' });
  await eventually(() => expect(only.onChange).toHaveBeenCalledOnce());
  expect((await only.read()).get('a').tree.revision).toBe(commit);
  expect(asked().filter((name) => name === 'b/app')).toHaveLength(1);
  only.stop();
});
