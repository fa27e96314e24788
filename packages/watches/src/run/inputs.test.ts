import { parseJson } from '@tenantry/model';
import { expect, test } from 'vitest';
import { overridesOf } from './annotations.ts';
import { extraVarsOf } from './extra-vars.ts';
import { shopWatch } from './testing/watch.ts';

const shop = (spec) => ({ apiVersion: 'my-team.example.org/v1', kind: 'Shop', metadata: { name: 'a' }, spec });
const varsOf = (spec, settings) => extraVarsOf(shop(spec), shopWatch(settings), false);

test('the object gives unsafe variables, and the entry gives safe ones', () => {
  const spec = { maxPods: 9007199254740993n, rules: [{ nodeIP: 'keptAsIs' }] };
  const watch = shopWatch({ vars: { keptKey: 1, mode: 'a' }, finalizer: { name: 'x/y', vars: { mode: 'b' } } });
  const unsafeVars = {
    max_pods: 9007199254740993n,
    rules: [{ node_ip: 'keptAsIs' }],
    ansible_operator_meta: { name: 'a', namespace: '' },
    _my_team_example_org_shop: shop(spec),
    _my_team_example_org_shop_spec: spec,
  };
  expect(extraVarsOf(shop(spec), watch, false)).toEqual({ unsafeVars, vars: watch.vars, ignored: [] });
  expect(extraVarsOf(shop(spec), { ...watch, markUnsafe: false }, true)).toEqual({
    unsafeVars: {},
    vars: { ...unsafeVars, keptKey: 1, mode: 'b' },
    ignored: [],
  });
  expect(varsOf(spec, { snakeCaseParameters: false }).unsafeVars).toMatchObject(spec);
  expect(varsOf(['no map'], { group: '', kind: 'Secret' }).unsafeVars.__secret_spec).toEqual({});
});

test('colliding keys have one winner in any order, and odd keys are data', () => {
  const entries = Object.entries({ 'max-pods': 1, maxPods: 2, max_pods: 3, 'min-pods': 4, minPods: 5 });
  for (const order of [entries, entries.toReversed()]) {
    expect(varsOf(Object.fromEntries(order)).unsafeVars).toMatchObject({ max_pods: 3, min_pods: 5 });
  }
  const { odd } = varsOf(parseJson('{"odd": {"__proto__": 1, "": 2}}')).unsafeVars;
  expect(Object.keys(odd)).toEqual(['', '__proto__']);
});

test.each([true, false])('a spec cannot steer Ansible, with markUnsafe %s', (markUnsafe) => {
  const spec = {
    ansiblePythonInterpreter: 'x',
    'ansible-connection': 'x',
    ansible_operator_meta: 'x',
    inventoryHostname: 'x',
    inventorySize: 1,
    deep: [{ __ansible_vault: 'x', '--ansible-type': 'x', ansible_host: 'data' }],
  };
  const { vars, unsafeVars, ignored } = varsOf(spec, { markUnsafe });
  const { _my_team_example_org_shop: whole, _my_team_example_org_shop_spec: raw, ...rest } = { ...unsafeVars, ...vars };
  expect(rest).toEqual({
    ansible_operator_meta: { name: 'a', namespace: '' },
    inventory_size: 1,
    deep: [{ ansible_host: 'data' }],
  });
  expect(JSON.stringify([whole, raw])).not.toContain('__ansible_');
  expect(raw.ansiblePythonInterpreter).toBe('x');
  expect(ignored).toContain('ansible_connection');
});

test.each([
  ['reconcile-period', '1h30m', { periodMs: 5_400_000 }],
  ['reconcile-period', '1ms', { periodMs: 1000 }],
  ['reconcile-period', 'often', { problem: expect.stringContaining('not a duration') }],
  ['verbosity', '0', { verbosity: 0 }],
  ['verbosity', '99', { verbosity: 7 }],
  ['verbosity', 'loud', {}],
  ['max-runner-artifacts', '0', { keptLogs: Infinity }],
  ['max-runner-artifacts', '-1', {}],
])('the annotation %s: %s', (name, value, expected) => {
  const annotations = { [`ansible.sdk.operatorframework.io/${name}`]: value };
  expect(overridesOf({ metadata: { annotations } })).toEqual(expected);
});
