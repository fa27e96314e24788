import { expect, test } from 'vitest';
import { adviceOn } from './advice.ts';

test('a unit of a suspended Source is told to resume that Source, as its own resume would lift nothing', () => {
  const facts = { id: 'manifests/@shop/app/web', diagnostics: [], waitsFor: [], unhealthy: [], drift: [] };
  const [first] = adviceOn({ ...facts, suspension: { unit: 'source/shop/app' } }, undefined);
  expect(first).toBe('End the suspension: tenantry resume source/shop/app');
});
