import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { toolPath } from '@tenantry/toolchain';
import tar from 'tar-stream';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createRenderer } from '../index.ts';
import { configMap, render } from '../testing/tenants.ts';

async function packed(name, files) {
  const pack = tar.pack();
  const all = { 'Chart.yaml': `{apiVersion: v2, name: ${name}, version: 1.0.0}`, ...files };
  for (const [path, content] of Object.entries(all)) pack.entry({ name: `${name}/${path}` }, content);
  pack.finalize();
  return { [`charts/${name}-1.0.0.tgz`]: gzipSync(await buffer(pack)) };
}

const requests = [];
const server = createServer((request, response) => {
  requests.push(request.url);
  response.end('{}');
});
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void server.close());

describe.each(['helm', 'helm3'])('%s', (tool) => {
  const renderer = createRenderer({ helm: toolPath(tool), env: {} });
  afterAll(() => renderer.close());

  test('a schema that refers to a URL or a file is refused, however deep it is packed', async () => {
    const url = `http://127.0.0.1:${server.address().port}/schema.json`;
    const schema = (text) => ({ 'values.schema.json': text });
    const charts = [
      schema(`{"$ref": "${url}"}`),
      schema(`{"$schema": "${url}"}`),
      schema(`{"allOf": [{"\\u0024ref": "${url}"}]}`),
      schema('{"$ref": "other.json"}'),
      await packed('sub', await packed('deep', schema(`{"$ref": "${url}"}`))),
    ];
    for (const chart of charts) {
      expect((await render(renderer, { chart })).messages).toEqual([expect.stringContaining('error external-schema')]);
    }
    expect(requests).toEqual([]);
  });

  test("a packed subchart renders, and its schema's errors point at the tenant's line", async () => {
    const chart = await packed('sub', {
      [`templates/${'long-'.repeat(25)}.yaml`]: configMap('a: {{ .Values.a }}'),
      'values.schema.json': '{"properties": {"a": {"type": "string"}}}',
    });
    expect((await render(renderer, { chart, spec: 'sub: {a: b}' })).find('ConfigMap').data).toEqual({ a: 'b' });
    expect((await render(renderer, { chart, spec: 'sub:\n  a: 1' })).messages).toEqual([
      'tenant.yaml:2 error invalid-value: sub.a must be text; quote it',
    ]);
  });

  test('a broken archive is refused', async () => {
    const chart = { 'charts/sub.tgz': gzipSync('x'.repeat(700)) };
    expect((await render(renderer, { chart })).messages).toEqual([
      expect.stringMatching(/sub.tgz:1 error invalid-chart/),
    ]);
  });
});
