import { expect, test } from 'vitest';
import { writeTenantRole } from './write-role.ts';

test('the admission policy is written once the cluster has begun to serve it', async () => {
  let [status, role] = ['unserved', undefined];
  const view = { adminRole: new Map(), tenantRole: { get: () => role, observe: (written) => (role = written) } };
  async function kindsWritten() {
    const kinds = [];
    const apply = async (_target, object) => (kinds.push(object.kind), object);
    const current = async () => ({ lookup: () => ({ status, resource: {} }) });
    await writeTenantRole({ client: { apply, get: async () => undefined }, discovery: { current } }, view, {
      verify: false,
    });
    return kinds;
  }
  expect([await kindsWritten(), await kindsWritten()]).toEqual([['ClusterRole'], []]);
  status = 'served';
  expect([await kindsWritten(), await kindsWritten()]).toEqual([
    ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding', 'ClusterRole'],
    [],
  ]);
});
