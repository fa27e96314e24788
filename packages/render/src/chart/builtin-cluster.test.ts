import { isNamespace, stringifyJson } from '@tenantry/model';
import { startCluster } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createRenderer } from '../index.ts';
import { EVERY_FEATURE } from '../testing/every-feature.ts';
import { render } from '../testing/tenants.ts';

/** The other groups need their operators' CRDs. */
const SERVED = new Set(['v1', 'rbac.authorization.k8s.io/v1', 'networking.k8s.io/v1']);

let cluster;
beforeAll(async () => {
  cluster = await startCluster({ controllers: false });
});
afterAll(() => cluster?.stop());

const apply = (items, ...flags) =>
  cluster.kubectl(['apply', '--server-side', '--validate=strict', '-o', 'json', '-f', '-', ...flags], {
    input: stringifyJson({ apiVersion: 'v1', kind: 'List', items }),
  });

test.each(['helm', 'helm3'])('the API server accepts what %s renders', async (tool) => {
  const renderer = createRenderer({ helm: toolPath(tool), env: {} });
  const { objects } = await render(renderer, { spec: EVERY_FEATURE }).finally(() => renderer.close());
  await apply(objects.filter(isNamespace));
  const served = objects.filter(({ apiVersion }) => SERVED.has(apiVersion));
  const { items } = JSON.parse(await apply(served, '--dry-run=server'));
  expect(items).toHaveLength(9);
  expect(items.find(({ kind }) => kind === 'ResourceQuota').spec.hard).toMatchObject({
    pods: '1M',
    'requests.cpu': '500m',
  });
});
