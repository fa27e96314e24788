import { eventually } from '@tenantry/sandbox';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startApiFixture } from './testing/cluster.ts';
import { at, configMap, configMaps, customKind } from './testing/resources.ts';
import { followResources } from './watch.ts';

let proxy, direct, proxied, stop;
beforeAll(async () => {
  ({ proxy, direct, proxied, stop } = await startApiFixture());
});
afterEach(() => proxy.reset());
afterAll(() => stop());

function follow(name, options = {}, resource = configMaps) {
  const seen = { lists: [], events: [], errors: [] };
  const controller = new AbortController();
  const done = followResources(proxied, resource, {
    fieldSelector: `metadata.name=${name}`,
    signal: controller.signal,
    onList: (items) => seen.lists.push(items),
    onEvent: (type, object) => seen.events.push({ type, object }),
    onError: (error) => seen.errors.push(error),
    ...options,
  });
  onTestFinished(async () => {
    controller.abort();
    await done;
  });
  return seen;
}

const watching = (count = 1) => eventually(() => expect(proxy.requests(/watch=/).length).toBeGreaterThanOrEqual(count));

test('events arrive whole and in order', async () => {
  const [full, partial] = [follow('a'), follow('a', { metadataOnly: true })];
  await watching(2);
  const data = { text: 'é\u2028😀'.repeat(30_000) };
  await direct.apply(at('a'), configMap('a'));
  await direct.apply(at('a'), configMap('a', data));
  await direct.delete(at('a'));
  for (const { events } of [full, partial]) {
    await eventually(() => expect(events.map(({ type }) => type)).toEqual(['ADDED', 'MODIFIED', 'DELETED']));
    expect(events[1].object.kind).toBe('ConfigMap');
  }
  expect(full.events[1].object.data).toEqual(data);
  expect(partial.events[1].object.data).toBeUndefined();
});

test('R38: a watch that falls silent is replaced', async () => {
  proxy.intercept(/watch=/, (_, response) => response.writeHead(200).flushHeaders());
  const seen = follow('silent', { idleMs: 300 });
  await watching();
  await direct.apply(at('silent'), configMap('silent'));
  await eventually(() => expect(seen.lists.at(-1)).toHaveLength(1));
});

test.each([
  [410, []],
  [500, ['broken']],
])('R39: after an in-stream %i, a deletion in the gap is noticed', async (code, reported) => {
  await direct.apply(at('gap'), configMap('gap'));
  const interrupt = async (_, response) => {
    await direct.delete(at('gap'));
    response.end(`${JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code, message: 'broken' } })}\n`);
  };
  proxy.intercept(/watch=/, interrupt, { times: 1 });
  const seen = follow('gap');
  await eventually(() => expect(seen.lists.map((items) => items.length)).toEqual([1, 0]));
  expect(seen.errors.map(({ message }) => message)).toEqual(reported);
});

test('a watch that ends goes on from its bookmark, and a lost one lists again', async () => {
  let bookmark;
  const end = async (_, response) => {
    bookmark = (await direct.apply(at('other'), configMap('other'))).metadata.resourceVersion;
    response.end(`${JSON.stringify({ type: 'BOOKMARK', object: { metadata: { resourceVersion: bookmark } } })}\n`);
  };
  proxy.intercept(/watch=/, end, { times: 1 });
  const seen = follow('marked');
  await watching(2);
  expect(proxy.requests(/watch=/)[1].query.get('resourceVersion')).toBe(bookmark);
  expect(seen).toEqual({ lists: [[]], events: [], errors: [] });
  proxy.disconnect();
  await eventually(() => expect(seen.lists).toHaveLength(2));
  expect(seen.errors[0].name).toBe('UnreachableError');
});

test('a kind that is not served yet is waited for', async () => {
  const { crd, target, resource } = customKind('Gadget');
  const seen = follow('g', {}, resource);
  await eventually(() => expect(proxy.requests(/gadgets/).length).toBeGreaterThan(1));
  expect(seen).toEqual({ lists: [], events: [], errors: [] });
  await direct.apply(target, crd);
  await eventually(() => expect(seen.lists).toEqual([[]]));
});

test('watches leave the connections for requests free', async () => {
  for (let index = 0; index < 40; index++) follow('many');
  await watching(40);
  expect(await proxied.get(at('many'))).toBeUndefined();
});
