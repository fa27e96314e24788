import { UnreachableError } from '@tenantry/model';
import { eventually } from '@tenantry/sandbox';
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startApiFixture } from './testing/cluster.ts';
import { at, configMap, configMaps, customKind } from './testing/resources.ts';
import { followResources } from './watch.ts';

let cluster, proxy, direct, proxied, connect, stop;
beforeAll(async () => {
  ({ cluster, proxy, direct, proxied, connect, stop } = await startApiFixture());
});
afterEach(() => proxy.reset());
afterAll(() => stop());

describe('objects', () => {
  test('every field and digit arrives, and comes back', async () => {
    const properties = { size: { type: 'string', enum: ['s', 'm'], default: 's' }, count: { type: 'integer' } };
    const { crd, target, resource } = customKind('Widget', { properties });
    await direct.apply(target, crd);
    expect((await direct.get(target)).spec.versions).toEqual(crd.spec.versions);

    const widget = {
      apiVersion: 'example.org/v1',
      kind: 'Widget',
      metadata: { name: 'w' },
      spec: { count: 9007199254740993n },
    };
    await eventually(() => direct.apply(at('w', resource), widget));
    expect((await direct.list(resource)).items[0].spec).toEqual({ count: 9007199254740993n, size: 's' });
    expect(await cluster.kubectl(['get', '--raw', '/apis/example.org/v1/widgets'])).toContain('9007199254740993');

    const type = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy' };
    const policy = at('p', { ...type, plural: 'networkpolicies', namespaced: true });
    const ingress = [{ from: [{ podSelector: { matchLabels: { app: 'a' } } }] }];
    await direct.apply(policy, { ...type, metadata: { name: 'p' }, spec: { podSelector: {}, ingress } });
    expect((await direct.get(policy)).spec.ingress).toEqual(ingress);
  });

  test('every character survives the YAML parser that reads an apply', async () => {
    const codes = Array.from({ length: 0x10000 }, (_, code) => code).filter((code) => code < 0xd800 || code > 0xdfff);
    const all = codes.map((code) => String.fromCodePoint(code)).join('');
    const data = { all, folded: 'a \u0085 b \u2028 c', emoji: '😀\u{10ffff}', nothing: 'null', tilde: '~', on: 'yes' };
    expect((await direct.apply(at('text'), configMap('text', data))).data).toEqual(data);
  });

  test('an apply takes fields from other managers, and a dry run writes nothing', async () => {
    await direct.apply(at('owned'), configMap('owned', { a: '1' }), { fieldManager: 'other' });
    expect((await direct.apply(at('owned'), configMap('owned', { a: '2' }), { dryRun: true })).data.a).toBe('2');
    await direct.create(at('dry'), configMap('dry'), { dryRun: true });
    expect((await direct.get(at('owned'))).data.a).toBe('1');
    expect(await direct.get(at('dry'))).toBeUndefined();
    const { metadata } = await direct.apply(at('owned'), configMap('owned', { a: '2' }));
    expect(metadata.managedFields.map(({ manager }) => manager)).toEqual(['tenantry']);
  });

  test("refusals and warnings are the server's own", async () => {
    await expect(direct.apply(at('bad'), { ...configMap('bad'), dta: {} })).rejects.toThrow('dta');
    await expect(direct.apply(at('bad'), configMap('bad', { 'a b': '' }))).rejects.toMatchObject({
      name: 'ApiError',
      status: 422,
      reason: 'Invalid',
      causes: [{ field: 'data[a b]' }],
    });
    const { crd, target, resource } = customKind('Relic');
    Object.assign(crd.spec.versions[0], { deprecated: true, deprecationWarning: 'use "Gerät", not this' });
    await direct.apply(target, crd);
    const warnings = [];
    const relic = { apiVersion: 'example.org/v1', kind: 'Relic', metadata: { name: 'r' } };
    await eventually(() => direct.apply(at('r', resource), relic, { onWarning: (text) => warnings.push(text) }));
    expect(warnings).toEqual(['use "Gerät", not this']);
  });

  test('writes honour their preconditions', async () => {
    const target = at('guarded');
    const first = await direct.create(target, configMap('guarded'));
    await expect(direct.create(target, configMap('guarded'))).rejects.toMatchObject({ reason: 'AlreadyExists' });
    await direct.patch(target, { data: { a: '1' } }, { type: 'merge' });
    const latest = await direct.patch(target, [{ op: 'add', path: '/data/b', value: '2' }], { type: 'json' });
    await expect(direct.replace(target, first)).rejects.toMatchObject({ reason: 'Conflict' });
    expect((await direct.replace(target, latest)).data).toEqual({ a: '1', b: '2' });
    const { uid, resourceVersion } = first.metadata;
    await expect(direct.delete(target, { uid: 'another' })).rejects.toMatchObject({ status: 409 });
    await expect(direct.delete(target, { resourceVersion })).rejects.toMatchObject({ status: 409 });
    await direct.delete(target, { uid });
    await direct.delete(target, { uid });
    expect(await direct.get(target)).toBeUndefined();
  });

  test('names are encoded, and one that would address something else is never sent', async () => {
    const type = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' };
    const role = at('a:b c?d#é', { ...type, plural: 'clusterroles', namespaced: false });
    expect((await direct.apply(role, { ...type, metadata: { name: role.name } })).metadata.name).toBe(role.name);
    for (const name of ['', '.', '..', 'a/status', 'a%2Fb']) {
      await expect(proxied.delete(at(name))).rejects.toMatchObject({ status: 422 });
      await expect(proxied.get({ ...at('a'), namespace: name })).rejects.toMatchObject({ status: 422 });
    }
    await expect(proxied.delete({ resource: configMaps, name: 'a' })).rejects.toThrow('metadata.namespace');
    expect(proxy.requests()).toEqual([]);
  });

  test('a list follows its pages, and starts again when one has expired', async () => {
    const names = ['p1', 'p2', 'p3'];
    for (const name of names) await direct.apply(at(name), configMap(name, { a: '1' }, { paged: 'yes' }));
    proxy.intercept(/limit=/, ({ query }) => query.set('limit', '1'));
    const expected = names.map((name) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } }));
    const { items } = await proxied.list(configMaps, { labelSelector: 'paged in (yes)', metadataOnly: true });
    expect(items).toMatchObject(expected);
    expect(items[0].data).toBeUndefined();
    expect(proxy.requests(/continue=/).length).toBeGreaterThan(1);

    proxy.fail(/continue=/, 410);
    expect((await proxied.list(configMaps, { labelSelector: 'paged' })).items).toMatchObject(expected);
    expect(Object.keys(await direct.get(at('p1'), { metadataOnly: true }))).not.toContain('data');
  });
});

describe('faults', () => {
  test('a busy server is asked again, but not for ever', async () => {
    proxy.fail(/busy/, 429, { times: 1, headers: { 'retry-after': '1' } });
    proxy.fail(/busy/, 503, { times: 1 });
    await proxied.apply(at('busy'), configMap('busy'));
    expect(proxy.requests()).toHaveLength(3);
    const rule = proxy.fail(/busy/, 503);
    await expect(proxied.get(at('busy'))).rejects.toMatchObject({ status: 503 });
    expect(rule.hits).toBe(5);
  });

  test('after a reset, only what is safe to repeat is repeated', async () => {
    proxy.intercept(/^PATCH/, (_, response) => response.destroy(), { times: 2 });
    await proxied.apply(at('reset'), configMap('reset'));
    const rule = proxy.intercept(/^POST/, (_, response) => response.destroy());
    await expect(proxied.create(at('once'), configMap('once'))).rejects.toThrow(UnreachableError);
    expect(rule.hits).toBe(1);

    const patch = [{ op: 'add', path: '/data', value: { a: '1' } }];
    proxy.intercept(/^PATCH .*dryRun/, (_, response) => response.destroy(), { times: 1 });
    await proxied.patch(at('reset'), patch, { type: 'json', dryRun: true });
    proxy.intercept(/^PATCH/, (_, response) => response.destroy(), { times: 1 });
    await expect(proxied.patch(at('reset'), patch, { type: 'json' })).rejects.toThrow(UnreachableError);
  });

  test('an answer that never starts or never ends meets the deadline', async () => {
    const client = await connect({ kubeconfig: proxy.kubeconfig, timeoutMs: 200 });
    proxy.hold(/held/);
    proxy.intercept(/half/, (_, response) => response.writeHead(200).write('{'));
    for (const name of ['held', 'half']) {
      await expect(client.get(at(name))).rejects.toThrow(`${proxy.server}: no answer within 200ms`);
    }
  });

  test('a page from a gateway is neither an object nor quoted', async () => {
    proxy.intercept(/login/, (_, response) => response.end('<html>Log in</html>'));
    proxy.intercept(/gateway/, (_, response) => response.writeHead(502).end('<html>Bad</html>'));
    await expect(proxied.get(at('login'))).rejects.toThrow('is not JSON');
    await expect(proxied.get(at('gateway'))).rejects.toThrow(/^the API server answered 502$/);
  });
});

describe('watches', () => {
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

  // By name, as a watch that the test before has aborted may still arrive.
  const watchOf = (name) => new RegExp(`watch=.*name%3D${name}\\b`);
  const watching = (name, count = 1) =>
    eventually(() => expect(proxy.requests(watchOf(name)).length).toBeGreaterThanOrEqual(count));

  test('events arrive whole and in order', async () => {
    const [full, partial] = [follow('a'), follow('a', { metadataOnly: true })];
    await watching('a', 2);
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

  test('a watch that falls silent is replaced', async () => {
    proxy.intercept(watchOf('silent'), (_, response) => response.writeHead(200).flushHeaders());
    const seen = follow('silent', { idleMs: 300 });
    await watching('silent');
    await direct.apply(at('silent'), configMap('silent'));
    await eventually(() => expect(seen.lists.at(-1)).toHaveLength(1));
  });

  test.each([
    [410, []],
    [500, ['broken']],
  ])('after an in-stream %i, a deletion in the gap is noticed', async (code, reported) => {
    const name = `gap-${code}`;
    await direct.apply(at(name), configMap(name));
    const interrupt = async (_, response) => {
      await direct.delete(at(name));
      response.end(`${JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code, message: 'broken' } })}\n`);
    };
    proxy.intercept(watchOf(name), interrupt, { times: 1 });
    const seen = follow(name);
    await eventually(() => expect(seen.lists.map((items) => items.length)).toEqual([1, 0]));
    expect(seen.errors.map(({ message }) => message)).toEqual(reported);
  });

  test('a watch that ends goes on from its bookmark, and a lost one lists again', async () => {
    let bookmark;
    const end = async (_, response) => {
      bookmark = (await direct.apply(at('other'), configMap('other'))).metadata.resourceVersion;
      response.end(`${JSON.stringify({ type: 'BOOKMARK', object: { metadata: { resourceVersion: bookmark } } })}\n`);
    };
    proxy.intercept(watchOf('marked'), end, { times: 1 });
    const seen = follow('marked');
    await watching('marked', 2);
    expect(proxy.requests(watchOf('marked'))[1].query.get('resourceVersion')).toBe(bookmark);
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
    await watching('many', 40);
    expect(await proxied.get(at('many'))).toBeUndefined();
  });
});
