import { API_PATHS, pullPath, unitPath } from '@tenantry/api';
import { singleSource } from '@tenantry/pipeline';
import { previewComment } from '@tenantry/report';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Events } from './events.ts';
import { COMMIT, recordOf, startDashboard, treeOf } from './testing/leader.ts';

const entry = (kind, name, more) => ({ apiVersion: 'v1', kind, namespace: 'a', name, uid: name, ...more });
const at = (line) => ({ file: 'a.yaml', line, column: 1 });
const pullOf = (number, head = 'one') => ({ number, head, title: 'Title', author: 'author', url: 'forge/pull' });
const PASSED = { status: 'success', summary: 'fine' };

function previewOf(changes) {
  const units = ['manifests/a', 'manifests/b'].map((id) => ({ id, state: 'Ready', message: '', changes }));
  return { instance: 'prod', revision: 'one', base: COMMIT, units, diagnostics: [], conflicts: [], unconfirmed: [] };
}

function follow(overview, units, { files = {}, diagnostics = [], unreadable = [], revision = COMMIT } = {}) {
  const whole = units.map((unit) => [
    unit.id,
    { type: 'tenant', source: at(1), layers: [], dependsOn: [], errors: [], ...unit },
  ]);
  overview.tipChanged(
    {
      ...singleSource(treeOf(files, revision)),
      catalog: { revision, units: new Map(whole), sources: new Map(), diagnostics, unreadable },
    },
    false,
  );
}

function useFakeTimers(toFake = ['setInterval', 'clearInterval']) {
  vi.useFakeTimers({ toFake });
  onTestFinished(() => void vi.useRealTimers());
}

/** So that no patience runs out and no reading goes stale, however slow the machine is. */
function stopTime() {
  useFakeTimers(['setTimeout', 'clearTimeout']);
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => clock.mockRestore());
}

test('the fleet has small rows, no credentials, and a tag that changes only with it', async () => {
  const { ask, json, records, overview, standing, get } = await startDashboard();
  for (let index = 0; index < 1000; index++) records.set(`tenant/t${index}`, recordOf(`tenant/t${index}`));
  const removal = { state: 'Retiring', message: 'x'.repeat(2000), deleteAt: '2030-01-01T00:00:00Z' };
  records.set('tenant/old', recordOf('tenant/old', { removed: true, removal }));
  overview.passEnded({ result: { revision: COMMIT } });
  follow(overview, [{ id: 'play/a/new' }], { revision: 'b'.repeat(40) });
  standing.problems = ['cannot sync: seal-key'];

  const first = await ask(API_PATHS.fleet);
  const { units, ...rest } = first.json();
  expect(rest).toEqual({
    instance: 'prod',
    branch: 'main',
    repository: 'https://git.example/ops/platform.git',
    revision: { commit: COMMIT, subject: 'Start', author: 'Author', time: '1970-01-01T00:00:00.000Z', url: 'forge/a' },
    pending: { commit: 'b'.repeat(40) },
    problems: ['cannot sync: ***'],
    diagnostics: [],
    counts: { Ready: 1000, Progressing: 1, Waiting: 0, Blocked: 0, Failed: 0, Retiring: 1 },
    rollouts: [],
    pulls: [],
  });
  expect(units.slice(0, 2)).toMatchObject([
    { id: 'play/a/new', type: 'play', state: 'Progressing' },
    { id: 'tenant/old', deleteAt: removal.deleteAt, message: expect.stringMatching(/^x{299}…$/) },
  ]);
  expect(first.body.length).toBeLessThan(200_000);
  expect(get).not.toHaveBeenCalled();

  const again = async () =>
    (await ask(API_PATHS.fleet, { headers: { 'if-none-match': first.headers.etag } })).statusCode;
  records.set('tenant/t1', recordOf('tenant/t1'));
  expect(await again()).toBe(304);
  records.set('tenant/t1', recordOf('tenant/t1', { outcome: { state: 'Failed', message: 'no' } }));
  expect([await again(), (await json(API_PATHS.fleet)).counts.Failed]).toEqual([200, 1]);
});

test('a unit has its source, errors, live health, quota, history and dependencies', async () => {
  const { json, records, notes, objects, overview, get } = await startDashboard();
  stopTime();
  const id = 'manifests/.';
  const inventory = [
    entry('ResourceQuota', 'quota'),
    entry('Widget', 'widget', { apiVersion: 'example.org/v1' }),
    entry('Secret', 'gone'),
    entry('Secret', 'intact'),
    entry('Secret', 'unwritten', { uid: undefined }),
  ];
  const history = [{ revision: COMMIT, state: 'Failed', at: 'then', message: 'why' }];
  records.set(id, recordOf(id, { inventory, history, digest: 'applied' }));
  const error = { ...at(3), severity: 'error', code: 'bad', message: 'bad' };
  const warnings = [2, 5].map((line) => ({ ...at(line), severity: 'warning', code: 'odd', message: 'odd' }));
  notes.set(id, { digest: 'applied', revision: COMMIT, diagnostics: [error], secrets: ['hunter2'] });
  const files = { 'a.yaml': 'apiVersion: v1\nkind: ConfigMap\ndata: {a: b}\n---\nkind: Other\n' };
  const units = [
    { id, dependsOn: ['tenant/none'] },
    { id: 'tenant/next', dependsOn: [id], source: at(5) },
  ];
  follow(overview, units, { files, diagnostics: warnings });
  const hard = { cpu: '2', memory: '1Gi', pods: '0', secrets: '5' };
  objects.set('quota', {
    metadata: {},
    spec: { hard },
    status: { used: { cpu: '500m', memory: '1536Mi', pods: '0' } },
  });
  const conditions = [{ type: 'Ready', status: 'False', message: 'hunter2 was refused' }];
  objects.set('widget', { metadata: {}, status: { conditions } });

  const unit = await json(unitPath(id));
  const excerpt = { firstLine: 1, lines: ['apiVersion: v1', 'kind: ConfigMap', 'data: {a: ***}'] };
  expect(unit).toMatchObject({
    source: { file: 'a.yaml', line: 1, url: 'forge/a.yaml#1', excerpt },
    diagnostics: [{ ...error, url: 'forge/a.yaml#3', excerpt }, warnings[0]],
    history: [{ revision: { subject: 'Start' }, state: 'Failed', time: 'then', message: 'why' }],
    dependsOn: [{ id: 'tenant/none' }],
    neededBy: [{ id: 'tenant/next', state: 'Progressing' }],
  });
  expect(unit.quotas[0].resources.map(({ fraction }) => fraction)).toEqual([0.25, 1.5, 0, undefined]);
  expect(unit.objects.map(({ health }) => health)).toEqual(['healthy', 'progressing', 'missing', 'healthy', 'missing']);
  expect(unit.objects[1].message).toContain('*** was refused');
  expect(get.mock.calls.map(([{ name }, { metadataOnly }]) => [name, metadataOnly])).toEqual([
    ['quota', false],
    ['widget', false],
    ['gone', true],
  ]);

  for (const partly of [{ digest: 'applied' }, { digest: 'earlier', secrets: ['hunter1'] }]) {
    notes.set(id, { revision: COMMIT, diagnostics: [], ...partly });
    expect((await json(unitPath(id))).objects[1].message, partly.digest).toBe('');
  }
  expect((await json(unitPath('tenant/none'))).error).toBe('not-found');
  for (const query of ['', '?id=a&id=b']) expect((await json(API_PATHS.unit + query)).error).toBe('bad-request');
});

test('a unit whose file cannot be read shows that file, and one that has left shows none', async () => {
  const { json, records, overview } = await startDashboard();
  for (const id of ['tenant/broken', 'tenant/gone']) records.set(id, recordOf(id, { removed: true }));
  const diagnostics = [{ ...at(7), severity: 'error', code: 'yaml-syntax', message: 'not valid YAML' }];
  follow(overview, [], { diagnostics, unreadable: [{ file: 'a.yaml', names: ['a', 'broken'] }] });
  expect(await json(unitPath('tenant/broken'))).toMatchObject({ source: { file: 'a.yaml', line: 7 }, diagnostics });
  expect(await json(unitPath('tenant/gone'))).not.toHaveProperty('source');
});

test('however many look, the cluster gets few reads, and its faults cost only the health', async () => {
  const { json, records, get } = await startDashboard();
  const inventory = Array.from({ length: 300 }, (_, index) => entry('ConfigMap', `c${index}`));
  inventory.push(entry('ResourceQuota', 'last'));
  const ids = Array.from({ length: 8 }, (_, index) => `manifests/${index}`);
  for (const id of ids) records.set(id, recordOf(id, { inventory }));
  stopTime();
  let fail;
  get.mockReturnValue(new Promise((_, reject) => (fail = reject)));

  const pages = [...ids, ...ids].map((id) => json(unitPath(id)));
  expect((await Promise.race(pages)).incomplete).toContain('too many pages');
  expect(get.mock.calls.map(([{ name }]) => name)).toEqual(['last', 'c0', 'c1', 'c2']);
  fail(new Error('refused'));
  const [first] = await Promise.all(pages);
  expect(get).toHaveBeenCalledTimes(500);
  expect(first.incomplete).toBe('only 100 objects were read');
  expect(new Set(first.objects.map(({ health }) => health))).toEqual(new Set(['unknown']));
});

test('a cluster that never answers costs a page five seconds and its health', async () => {
  const { json, records, get } = await startDashboard();
  stopTime();
  records.set('tenant/a', recordOf('tenant/a', { inventory: [entry('ConfigMap', 'a')] }));
  get.mockImplementation(() => new Promise(() => vi.advanceTimersByTime(5000)));
  expect(await json(unitPath('tenant/a'))).toMatchObject({
    incomplete: 'the cluster has not answered within 5 seconds',
    objects: [{ health: 'unknown' }],
  });
});

test('a diff is whole where its comment is cut and links to it, and is masked as that is', async () => {
  const { ask, json, board } = await startDashboard();
  expect((await json(pullPath(1))).error).toBe('unavailable');
  board.listed([pullOf(1)]);
  expect(await json(pullPath(1))).toEqual({ ...pullOf(1), status: 'pending', summary: 'Previewing' });

  const data = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`key${index}`, 'x'.repeat(500)]));
  const preview = previewOf([
    { action: 'create', ...entry('ConfigMap', 'large'), after: { data } },
    {
      action: 'update',
      ...entry('Secret', 'db'),
      before: { data: { a: 'hunter1' } },
      after: { data: { a: 'hunter2' } },
    },
    { action: 'delete', ...entry('ConfigMap', 'old'), before: { data: { a: 'hunter3' } } },
  ]);
  board.update(pullOf(1), PASSED, preview);
  const { body, headers } = await ask(pullPath(1));
  const { units } = JSON.parse(body).preview;
  expect(units.map(({ changes }) => changes.map(({ diff }) => diff.length))).toEqual([
    [502, 4, 0],
    [502, 4, 0],
  ]);
  expect(units[0].changes[0].diff.at(-1)).toBe(`+  key499: ${'x'.repeat(500)}`);
  expect(body).not.toContain('hunter');
  board.update(pullOf(1), PASSED, preview);
  expect((await ask(pullPath(1), { headers: { 'if-none-match': headers.etag } })).statusCode).toBe(304);

  const comment = (limit) => previewComment(preview, { limit, url: 'https://example.org/#/pulls/1' });
  for (const limit of [200, 5000])
    expect(comment(limit)).toContain('[The full diff](https://example.org/#/pulls/1) shows it all.');
});

test('a new head drops the diff, and closed ones are kept within a number and a size', async () => {
  const { json, board } = await startDashboard();
  const pulls = Array.from({ length: 52 }, (_, index) => pullOf(index + 1));
  board.listed(pulls);
  for (const pull of pulls) board.update(pull, PASSED, previewOf([]));
  board.update(pulls[51], PASSED, previewOf([{ action: 'create', after: { text: 'x'.repeat(9_000_000) } }]));
  board.listed([...pulls, pullOf(60, 'two')]);
  board.update(pullOf(60, 'one'), PASSED, previewOf([]));
  expect(await json(pullPath(60))).not.toHaveProperty('preview');

  board.listed([]);
  expect(await json(pullPath(2))).toMatchObject({ closed: true, preview: { base: COMMIT } });
  for (const number of [1, 52, 60])
    expect(await json(pullPath(number))).toEqual({ error: 'not-found', message: expect.stringContaining('closed') });
  expect((await json(`${API_PATHS.pulls}/1e3`)).error).toBe('bad-request');
});

test('events are coalesced, beat while nothing happens, and are limited', () => {
  useFakeTimers();
  let edition = 0;
  const events = new Events(() => edition);
  const stream = events.open();
  const after = (milliseconds) => (vi.advanceTimersByTime(milliseconds), stream.read()?.toString());
  expect(after(1000)).toBe('retry: 2000\ndata: {}\n\n');
  edition += 5;
  expect([after(1000), after(3000), after(2000)]).toEqual([
    'data: {}\n\n',
    undefined,
    'event: heartbeat\ndata: {}\n\n',
  ]);

  const deaf = Array.from({ length: 99 }, () => events.open());
  expect(() => events.open()).toThrow('too many event streams');
  for (; edition < 300; edition++) after(500);
  expect([stream.destroyed, deaf.every(({ destroyed }) => destroyed)]).toEqual([false, true]);
  events.endAll();
  expect(vi.getTimerCount()).toBe(0);
});

test('a stream tells of a change, frees its place when its client goes, and ends with the lead', async () => {
  useFakeTimers();
  const { server, json, records, standing, term } = await startDashboard();
  const url = `${await server.listen({ host: '127.0.0.1', port: 0 })}/${API_PATHS.events}`;
  await (await fetch(url)).body.cancel();
  await vi.waitFor(() => expect(vi.getTimerCount()).toBe(0), 30_000);

  const response = await fetch(url);
  expect(response.headers.get('content-type')).toBe('text/event-stream');
  records.set('tenant/a', recordOf('tenant/a'));
  vi.advanceTimersByTime(500);
  term.abort();
  expect((await response.text()).match(/^data: /gm)).toHaveLength(3);

  expect((await json(API_PATHS.fleet)).error).toBe('unavailable');
  standing.remark = 'standby: watcher-b leads';
  expect(await json(API_PATHS.events)).toEqual({ error: 'standby', message: expect.stringContaining('watcher-b') });
});
