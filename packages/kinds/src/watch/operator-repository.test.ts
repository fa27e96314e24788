import { createCatalogReader } from '@tenantry/catalog';
import { expect, test } from 'vitest';
import { configMap, kinds, PLAYBOOK, treeOf } from '../testing/repository.ts';

const ID = 'watch/Shop.example.org';
const entry = (rest = '') => `- {group: example.org, version: v1, kind: Shop, role: shop, ${rest}}`;
const ROLE = { 'op/roles/shop/tasks/main.yml': '- ping:' };
const PROJECT = {
  ...ROLE,
  'op/PROJECT': 'layout: [ansible.sdk.operatorframework.io/v1]',
  'op/demo.yaml': configMap('demo'),
  'op/config/default/kustomization.yaml': 'resources: []',
  'op/config/crd/shops.yaml': configMap('crd'),
  'op/molecule/default/converge.yml': PLAYBOOK,
  'op/molecule/default/templates/shop.yml': 'apiVersion: v1\nkind: {{ kind }\n',
};

const read = (settings, files, env = {}) =>
  createCatalogReader({ kinds, env }).read(treeOf({ 'tenantry.yaml': `name: a\n${settings}`, ...files }));
const summary = ({ diagnostics }) => diagnostics.map(({ file, line, code }) => `${file}:${line} ${code}`);

test('a watches file of another name is pointed out, and read once it is named', async () => {
  const files = { ...ROLE, 'op/watches-k8s.yaml': entry(), 'op/watches-os.yaml': entry(), 'op/a.yaml': configMap('a') };
  const unnamed = await read('', files);
  expect(summary(unnamed)).toEqual([
    'op/watches-k8s.yaml:1 watches-not-named',
    'op/watches-os.yaml:1 watches-not-named',
  ]);
  expect(unnamed.diagnostics[0].message).toContain('"watches: [op/watches-k8s.yaml]"');

  const named = await read('watches: [./op/watches-k8s.yaml]', files);
  expect([named.diagnostics, [...named.units.keys()]]).toEqual([[], ['manifests/op', ID]]);

  const misspelt = await read('watches: [op/watches-k9s.yaml]', files);
  expect(misspelt.instance).toBeUndefined();
  expect(summary(misspelt)).toContain('tenantry.yaml:2 invalid-path');
});

test("an operator's repository is neither applied nor pruned until tenantry.yaml says what it is", async () => {
  const files = { ...PROJECT, 'op/watches.yaml': entry() };
  const copied = await read('', files);
  expect(summary(copied)).toEqual(['op/watches.yaml:1 watches-not-named']);
  expect(copied.units.get(ID).errors).toEqual([]);
  expect(copied.units.get('manifests/op')).toMatchObject({ manifests: [], errors: [{ code: 'watches-not-named' }] });
  expect(copied.unreadable).toHaveLength(1);

  const named = await read('watches: [op/watches.yaml]\ninclude: [op/config/crd]', files);
  expect([named.diagnostics, named.unreadable]).toEqual([[], []]);
  expect([...named.units.keys()]).toEqual(['manifests/op/config/crd', ID]);

  for (const settings of ['include: [op]', 'exclude: [op/molecule, op/config]'])
    expect((await read(settings, files)).units.get('manifests/op').manifests).toHaveLength(1);
});

test("a watch asks for the SDK's Ansible unless it chooses, and only a choice changes its digest", async () => {
  const unitOf = async (rest) => (await read('', { ...ROLE, 'op/watches.yaml': entry(rest) })).units.get(ID);
  const [plain, current, wrong] = await Promise.all(['', 'ansible: current', 'ansible: 2.18'].map(unitOf));
  expect([plain, current].map(({ definition }) => definition.content.release)).toEqual(['sdk', 'current']);
  expect(plain.definition.content.digest).toBe(current.definition.content.digest);
  expect(plain.digest).not.toBe(current.digest);
  expect(wrong.errors).toMatchObject([{ message: expect.stringContaining('must be sdk or current') }]);
});

test('the environment variables that a role reads in vain are named, with their lines', async () => {
  const catalog = await read('', {
    'op/watches.yaml': entry("env: {GIVEN: ''}"),
    'op/roles/shop/tasks/main.yml': `- debug:
    msg: |
      {{ lookup('env', 'GIVEN') }} {{ lookup('env', 'RELATED_IMAGE_APP') }} {{ lookup('env', 'HOME', 'no_proxy') }}
      {{ lookup("ansible.builtin.env", "ONE", default='x') }} {{ lookup('env', 'IMAGE_' + version) }}
      {{ query('env',
               'TWO', 'THREE') }}
# {{ lookup('env', 'COMMENT') }}
- debug: {msg: '{{ q(''env'', ''FOUR'') }} {{ ansible_env.FIVE }} {{ ansible_env.keys() }}'}
- include_role: {name: '{{ version }}'}`,
    'op/roles/v2/templates/a.j2': `{{ ansible_env['SIX'] }}\n{{ ansible_facts.env.get("SEVEN", "") }} {{ ansible_env.ONE }}`,
    'op/roles/v2/molecule/a.yml': `a: "{{ lookup('env', 'OF_A_TEST') }}"`,
  });
  const named = catalog.diagnostics.map(
    ({ file, line, message }) => `${/[A-Z]{3,}/.exec(message)} ${file.slice(9)}:${line}`,
  );
  expect(named).toEqual([
    'ONE shop/tasks/main.yml:4',
    'TWO shop/tasks/main.yml:5',
    'THREE shop/tasks/main.yml:5',
    'FOUR shop/tasks/main.yml:8',
    'FIVE shop/tasks/main.yml:8',
    'SIX v2/templates/a.j2:1',
    'SEVEN v2/templates/a.j2:2',
  ]);
});

test("an operator's pod is in its account's namespace, and its temporary files in the sandbox", async () => {
  const role = { 'op/roles/shop/tasks/main.yml': `- debug: {msg: "{{ lookup('env', 'POD_NAME', 'POD_NAMESPACE') }}"}` };
  const bare = await read('', { ...role, 'op/watches.yaml': entry() });
  expect(bare.diagnostics).toMatchObject([{ message: expect.stringContaining('POD_NAMESPACE is empty') }]);

  const settings = 'serviceAccountName: shops/operator, env: {ANSIBLE_LOCAL_TEMP: /tmp/ansible}';
  const { diagnostics, units } = await read('', { ...role, 'op/watches.yaml': entry(settings) });
  expect(diagnostics).toEqual([]);
  expect(units.get(ID).definition.spec.env).toEqual({ POD_NAMESPACE: 'shops', ANSIBLE_LOCAL_TEMP: '~/.ansible/tmp' });
});

test("related images reach a role, the entry's own win, and nothing else does", async () => {
  const env = {
    RELATED_IMAGE_A: 'a:1',
    RELATED_IMAGE_b_2: 'b:1',
    TENANTRY_FORGE_TOKEN: 'x',
    AWS_SECRET_ACCESS_KEY: 'x',
  };
  const { units } = await read('', { ...ROLE, 'op/watches.yaml': entry('env: {RELATED_IMAGE_A: "a:2"}') }, env);
  expect(units.get(ID).definition.spec.env).toEqual({ RELATED_IMAGE_A: 'a:2', RELATED_IMAGE_b_2: 'b:1' });
});
