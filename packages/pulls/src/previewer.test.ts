import { createCatalogReader } from '@tenantry/catalog';
import { KINDS } from '@tenantry/commands';
import { digestOf } from '@tenantry/model';
import { PriorityGate } from '@tenantry/service';
import { expect, test, vi } from 'vitest';
import { platformOrigin } from './origin.ts';
import { Previewer } from './previewer.ts';

/** One unit for each directory. */
function treeOf(units) {
  const texts = new Map([['tenantry.yaml', 'name: a']]);
  for (let index = 0; index < units; index++) {
    const metadata = { name: `map-${index}`, namespace: 'default' };
    texts.set(`unit-${index}/a.json`, JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata }));
  }
  return {
    revision: `with-${units}`,
    files: new Map([...texts].map(([path, text]) => [path, { type: 'file', oid: digestOf(text) }])),
    size: async (path) => texts.get(path).length,
    read: async (path) => Buffer.from(texts.get(path)),
  };
}

test('a small preview ends while more large ones wait than there are slots, and those end too', async () => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const call = vi.fn(async ({ lane }) => {
    if (lane === 'bulk') await held;
    return { changes: [], diagnostics: [], drifted: false };
  });
  const lookup = () => ({ status: 'served', resource: { namespaced: true } });
  const cluster = { discovery: { current: async () => ({ lookup, lookupAnyVersion: lookup }) } };
  const view = { cluster, suspensions: [], records: { get: () => undefined, values: () => [] } };
  const reader = createCatalogReader({ kinds: KINDS });
  const tools = {
    caller: { call },
    priorityGate: new PriorityGate(),
    shared: (render) => render,
    renderer: {},
    live: { cluster, view },
  };
  const previewer = new Previewer(platformOrigin({}, reader), tools);
  const base = { tree: treeOf(0), catalog: await reader.read(treeOf(0), '.'), path: '.' };
  async function unitsPreviewed(units) {
    const change = {
      base,
      head: 'head',
      trees: { tree: treeOf(units), conflicts: [], changedPaths: [] },
      confirmed: [],
    };
    const { preview } = await previewer.preview(change, { signal: new AbortController().signal, onLarge() {} });
    return preview.units.length;
  }

  const large = [40, 41, 42, 43].map(unitsPreviewed);
  await vi.waitFor(() => expect(call).toHaveBeenCalled(), 30_000);
  expect(await unitsPreviewed(1)).toBe(1);
  expect(call.mock.calls.filter(([{ lane }]) => lane !== 'bulk')).toHaveLength(1);
  release();
  expect(await Promise.all(large)).toEqual([40, 41, 42, 43]);
});
