import { expect, test } from 'vitest';
import type { Addons } from '../contract/addons.ts';
import type { ObjectPlan } from '../contract/object-plan.ts';
import { isInstalledByOtherTool } from '../plan/taken-over.ts';
import { Inventory } from './inventory.ts';

test.each([
  ['argocd-controller', true],
  ['helm-controller', true],
  ['helm', false],
  ['kubectl-create', false],
])('after an attempt that adopted an object of %s, another tool has installed the unit: %s', (manager, expected) => {
  const body = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a', namespace: 'shop' } };
  const attempt = (recorded, writer, change) => {
    const live = { ...body, metadata: { ...body.metadata, uid: '1', managedFields: [{ manager: writer }] } };
    const inventory = new Inventory(recorded, [], {} as Addons);
    inventory.expect({ body, live, step: 'write', change } as unknown as ObjectPlan);
    return inventory.entries();
  };
  const first = attempt([], manager, { action: 'update', adopted: true });
  const second = attempt(first, 'tenantry', { action: 'update' });
  expect([first, second].map((entries) => isInstalledByOtherTool([], entries))).toEqual([expected, expected]);
});
