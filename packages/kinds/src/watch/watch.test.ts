import { createCatalogReader } from '@tenantry/catalog';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { configMap, errorCodes, kinds, object, places, play, PLAYBOOK, treeOf } from '../testing/repository.ts';

const ID = 'watch/Shop.example.org';
const HEAD = '- group: example.org\n  version: v1\n  kind: Shop\n';
const entry = (rest) => `${HEAD}${rest.replace(/^/gm, '  ')}\n`;

function read(watches, { files = {}, env = {} } = {}) {
  const project = {
    'op/roles/shop/tasks/main.yml': '- ping:',
    'op/roles/end/tasks/main.yml': '- ping:',
    'op/site.yml': PLAYBOOK,
  };
  const tree = treeOf({ 'tenantry.yaml': 'name: a', 'op/watches.yaml': watches, ...project, ...files });
  return createCatalogReader({ kinds, env }).read(tree);
}

const definitionOf = async (rest) => (await read(entry(rest))).units.get(ID).definition;

test('an entry has defaults, and markUnsafe is among them', async () => {
  expect((await definitionOf('role: shop\nreconcilePeriod: 0\nmaxRunnerArtifacts: 0')).spec).toEqual({
    group: 'example.org',
    version: 'v1',
    kind: 'Shop',
    vars: {},
    reconcilePeriodMs: 36_000_000,
    maxRunnerArtifacts: 20,
    manageStatus: true,
    watchDependentResources: true,
    watchClusterScopedResources: false,
    watchAnnotationsChanges: false,
    snakeCaseParameters: true,
    markUnsafe: true,
    selector: '',
    blacklist: [],
  });
});

test('keys match in any case, and unknown ones are warned of', async () => {
  const catalog = await read(
    entry(`ROLE: shop
managestatus: no
markUnsafe: false
reconcilPeriod: 1h
serviceAccountName: shops/robot
vars: {keepCase: 1}
blacklist: [{Version: v1, kind: Secret}]
Selector:
  matchlabels: {example.org/Tier: 1}
  matchExpressions:
    - {Key: a, operator: In, values: [z, x]}
    - {key: b, operator: NotIn, values: [x]}
    - {key: c, operator: Exists, values: []}
    - {key: d, operator: DoesNotExist}`),
  );
  expect(places(catalog)).toEqual(['op/watches.yaml:6 mark-unsafe-off', 'op/watches.yaml:7 unknown-key']);
  expect(catalog.units.get(ID).definition.spec).toMatchObject({
    manageStatus: false,
    markUnsafe: false,
    serviceAccount: { namespace: 'shops', name: 'robot' },
    vars: { keepCase: 1 },
    blacklist: [{ group: '', version: 'v1', kind: 'Secret' }],
    selector: '!d,a in (x,z),b notin (x),c,example.org/Tier=1',
  });
});

const SHOP = { type: 'role', role: { path: 'op/roles/shop' } };
const SITE = { type: 'playbook', path: 'op/site.yml' };

test.each([
  ['role: shop', SHOP],
  ['role: roles/shop', SHOP],
  ['role: /opt/ansible/roles/shop', SHOP],
  ['role: acme.site.shop', { type: 'role', role: { name: 'acme.site.shop' } }],
  ['playbook: site.yml\nrole: none', SITE],
  ['playbook: /opt/ansible/site.yml', SITE],
])('%j is found', async (line, found) => {
  expect((await definitionOf(line)).content.entry).toEqual(found);
});

test("a finalizer runs its own content, or the entry's with its vars", async () => {
  const lastOf = async (rest) =>
    (await definitionOf(`role: shop\nfinalizer: {name: a.b/c, ${rest}}`)).finalizerContent.entry;
  expect(await lastOf('playbook: site.yml')).toEqual(SITE);
  expect(await lastOf('vars: {state: absent}')).toEqual(SHOP);
});

test.each([
  ['chart: charts/shop', 'Helm'],
  ['MANAGESTATUS: "false"', 'true or false'],
  ['reconcilePeriod: 10', 'duration'],
  ['playbook: ../../site.yml', 'is not in the repository'],
  ['serviceAccountName: a/b/c', 'namespace/name'],
  ['finalizer: {role: end}', 'finalizer.name is missing'],
  ['finalizer: {name: a}', 'needs a playbook'],
  ['finalizer: {name: a, role: none, vars: {a: 1}}', 'role "none" is not in the repository'],
  ['selector: {matchLabels: {a: "b,c=d"}}', 'has a value'],
  ['selector: {matchExpressions: [{key: a, operator: In}]}', 'must have values'],
])('%s blocks its watch alone', async (line, message) => {
  const catalog = await read(`${entry(`role: shop\n${line}`)}- {version: v1, kind: Secret, role: end}`);
  expect(catalog.units.get(ID)).toMatchObject({
    definition: undefined,
    errors: [{ line: 5, message: expect.stringContaining(message) }],
  });
  expect([errorCodes(catalog)['watch/Secret'], catalog.unreadable]).toEqual([[], []]);
});

test('a kind is watched once, by something, and depends-on suggests its id', async () => {
  const waiting = play('p', 'playbook: ./op/site.yml', { 'depends-on': ID.toLowerCase() });
  const catalog = await read(entry('role: shop') + HEAD.replace('v1', 'v2'), { files: { 'p.yaml': waiting } });
  expect(errorCodes(catalog)[ID]).toEqual(['duplicate-watch', 'invalid-watch']);
  expect(catalog.units.get('play/p').errors[0].message).toContain(`did you mean "${ID}"`);
});

test.each([
  '- [',
  'kind: Shop',
  '- a',
  '- {version: v1, role: shop}',
  '- {version: v1, kind: $KIND, role: shop}',
  '- {$KEY: Shop}',
])('%j is unreadable', async (text) => {
  const catalog = await read(text, { env: { KIND: 'Shop', KEY: 'kind' } });
  expect(catalog.unreadable).toMatchObject([{ file: 'op/watches.yaml' }]);
  expect([...catalog.units.keys()]).toEqual(['manifests/op']);
});

test('a watches.yaml may be empty, or hold manifests', async () => {
  expect(await read('# none\n')).toMatchObject({ units: new Map(), diagnostics: [] });
  expect(errorCodes(await read(configMap('a')))).toEqual({ 'manifests/op': [] });
});

test("variables are replaced, except those that are unset or Tenantry's", async () => {
  const env = {
    TIER: 'gold',
    KEY: 'team',
    ON: 'false',
    N: '3',
    EMPTY: '',
    NEST: '$TIER',
    ROLE: 'shop',
    TENANTRY_KEY: 'hush',
  };
  const text = entry(`role: $ROLE # $IN_COMMENT
manageStatus: \${ON}
selector: {matchLabels: {\${KEY}: $TIER-x}, matchExpressions: [{key: \${KEY}, operator: In, values: [\${NOPE}]}]}
vars:
  set: [$N, "$N", 'a\${EMPTY}b', $NEST, $EMPTY]
  kept: [$FOO, $constructor, $TENANTRY_KEY, $$TIER, $12, '\${TIER:-z}', '$(TIER)', 'a\${TIER']`);
  const catalog = await read(text, { env });
  const { definition, substituted } = catalog.units.get(ID);
  expect(definition.spec).toMatchObject({
    manageStatus: false,
    selector: 'team in (${NOPE}),team=gold-x',
    vars: {
      set: [3, '3', 'ab', '$TIER', ''],
      kept: ['$FOO', '$constructor', '$TENANTRY_KEY', '$$TIER', '$12', '${TIER:-z}', '$(TIER)', 'a${TIER'],
    },
  });
  expect(substituted.toSorted()).toEqual(['$TIER', '3', 'false', 'gold', 'shop', 'team']);
  expect(catalog.diagnostics.map(({ line, code }) => `${line} ${code}`)).toEqual([
    '6 unset-variable',
    '9 unset-variable',
    '9 unset-variable',
    '9 reserved-variable',
  ]);
});

test('no value alters the structure, moves a line or reaches a message', async () => {
  const pieces = fc.constantFrom(
    '\n',
    '\r',
    ': ',
    '- ',
    ' #',
    '"',
    "'",
    '{',
    ']',
    ',',
    '\\',
    '$&',
    '${V}',
    '*a',
    '---',
    '/',
    'x',
  );
  const values = fc
    .array(fc.oneof(pieces, fc.string({ unit: 'binary', maxLength: 3 })))
    .map((parts) => `§${parts.join('')}`);
  const text = `${entry(`role: shop\nvars: {plain: \${V}, quoted: "$V", single: '$V', keyed: {$V: 1}}\nstray: 1`)}- {kind: A, version: $V, role: $V, $V: 1, selector: {matchLabels: {$V: $V}}}`;
  const property = fc.asyncProperty(values, async (V) => {
    const catalog = await read(text, { env: { V } });
    expect(catalog.units.get(ID).definition.spec.vars).toEqual({ plain: V, quoted: V, single: V, keyed: { [V]: 1 } });
    expect(catalog.diagnostics[0]).toMatchObject({ line: 6, code: 'unknown-key' });
    expect(errorCodes(catalog)['watch/A']).toContain('missing-role');
    expect(JSON.stringify(catalog.diagnostics)).not.toContain('§');
  });
  await fc.assert(property, { seed: 4, numRuns: 100 });
});

test('a variable that snake case renames gets a warning', async () => {
  const files = {
    'op/roles/shop/tasks/main.yml': '- ping:\n- debug: {msg: "{{ maxPods }} {{ Size }} {{ givenOne }} {{ max_pods }}"}',
    'shop.yaml': object('example.org/v1', 'Shop', 'a', { rest: 'spec: {Size: 1}' }),
  };
  const warningsOf = async (rest) =>
    (await read(entry(`role: shop\nvars: {givenOne: 1}\n${rest}`), { files })).diagnostics;
  expect(await warningsOf('')).toMatchObject([
    {
      severity: 'warning',
      file: 'op/roles/shop/tasks/main.yml',
      line: 2,
      message: expect.stringContaining('max_pods'),
    },
    { message: expect.stringContaining('_size') },
  ]);
  expect(await warningsOf('snakeCaseParameters: false')).toEqual([]);
});

test('a requirements.yml beside the file holds for its entries, and may bring the role', async () => {
  const { units } = await read(entry('role: acme.web'), {
    files: { 'op/requirements.yml': 'roles: [{name: acme.web}]' },
  });
  expect(units.get(ID).definition.content).toMatchObject({
    entry: { role: { name: 'acme.web' } },
    requirements: 'op/requirements.yml',
  });
});

test('an entry can stand in for its image, with files in HOME and variables', async () => {
  const watches = entry('role: shop\nhome: [./chart]\nenv: {CLASS: $CLASS}\ninjectOwnerRef: false');
  const unitWith = async (text) =>
    (await read(watches, { files: { 'op/chart/a.txt': text }, env: { CLASS: 'nginx' } })).units.get(ID);
  const { definition, digest } = await unitWith('one');
  expect(definition.spec).toMatchObject({ home: ['op/chart'], env: { CLASS: 'nginx' }, injectOwnerRef: false });
  expect([...definition.content.files.keys()]).toContain('op/chart/a.txt');
  expect((await unitWith('two')).digest).not.toBe(digest);
  expect((await read(watches)).units.get(ID).errors).toMatchObject([{ line: 5, code: 'invalid-watch' }]);
});

test.each([
  ['', {}, undefined],
  ['', { WATCH_NAMESPACE: ' ' }, undefined],
  ['', { WATCH_NAMESPACE: 'b, a,,b' }, ['a', 'b']],
  ['env: {WATCH_NAMESPACE: c}', { WATCH_NAMESPACE: 'a' }, ['c']],
  ['env: {WATCH_NAMESPACE: ""}', { WATCH_NAMESPACE: 'a' }, undefined],
  ['namespaces: [d, c]', { WATCH_NAMESPACE: 'a' }, ['c', 'd']],
])('with "%s" and %o the namespaces are %o', async (rest, env, namespaces) => {
  const { spec } = (await read(entry(`role: shop\n${rest}`), { env })).units.get(ID).definition;
  expect(spec.namespaces).toEqual(namespaces);
  if (namespaces) expect(spec.env.WATCH_NAMESPACE).toBe(namespaces.join());
});

test('a WATCH_NAMESPACE that is no list of names blocks the watch', async () => {
  const catalog = await read(entry('role: shop'), { env: { WATCH_NAMESPACE: 'a b' } });
  expect(places(catalog)).toEqual(['op/watches.yaml:1 invalid-watch']);
});

test('a name tells two operators of one kind apart, which may share neither a finalizer nor conditions', async () => {
  const finalizer = 'role: shop\nfinalizer: {name: a.example/end, role: end}';
  const both = (first, second) => read(entry(`${finalizer}\n${first}`) + entry(`name: audit\n${second}`));
  const catalog = await both('', 'role: shop\nmanageStatus: false');
  expect([...catalog.units.keys()].sort()).toEqual([ID, `${ID}/audit`]);
  expect(places(catalog)).toEqual([]);
  expect(places(await both('', finalizer)).sort()).toEqual([
    'op/watches.yaml:7 shared-finalizer',
    'op/watches.yaml:7 shared-status',
  ]);
  expect(places(await both('namespaces: [a]', `${finalizer}\nnamespaces: [b]`))).toEqual([]);
});

test('paths in Ansible’s settings are found beside the file, also under the name that the image has for it', async () => {
  const files = {
    'op/ansible.cfg':
      '[defaults]\nlibrary = /opt/ansible/library:/usr/share/x\nlookup_plugins = /usr/share/y\nforks = 1\n',
    'op/library/greet.py': '',
    'op/hosts': 'localhost',
    'op/more.yml': 'size: 1',
    'op/slow': '',
  };
  const rest = 'playbook: site.yml\ninventory: hosts\nansibleArgs: [-e, "@/opt/ansible/more.yml", --skip-tags, slow]';
  const { spec, content } = (await read(entry(rest), { files })).units.get(ID).definition;
  expect(spec.ansibleArgs).toEqual(['-e', '@op/more.yml', '--skip-tags', 'slow']);
  expect(spec.env).toMatchObject({
    ANSIBLE_CONFIG: 'op/ansible.cfg',
    ANSIBLE_INVENTORY: 'op/hosts',
    ANSIBLE_LIBRARY: 'op/library:/usr/share/x',
  });
  expect(spec.env).not.toHaveProperty('ANSIBLE_LOOKUP_PLUGINS');
  expect([...content.files.keys()]).toEqual(expect.arrayContaining(['op/library/greet.py', 'op/hosts', 'op/more.yml']));
  expect(places(await read(entry('role: shop\ninventory: nowhere')))).toEqual(['op/watches.yaml:5 invalid-watch']);
});

test('what tasks name under /opt/ansible is checked, shipped and linked, if the repository has it', async () => {
  const files = {
    'op/roles/shop/tasks/main.yml': `- import_tasks: /opt/ansible/tasks/more.yml
- { include_vars: '{{ item }}', loop: [/opt/ansible/sizes/small.yml, '/opt/ansible/tiers/tier-{{ tier }}.yml'] }
- command: ls /opt/ansible/absent /srv/opt/ansible/unused
# /opt/ansible/unused`,
    'op/tasks/more.yml': '- include_tasks: /opt/ansible/tasks/lost.yml',
    'op/sizes/small.yml': 'size: 1',
    'op/sizes/large.yml': 'size: 9',
    'op/tiers/tier-gold.yml': 'size: 2',
    'op/unused/file': '',
  };
  const catalog = await read(entry('role: shop'), { files });
  expect(places(catalog)).toEqual(['op/tasks/more.yml:1 missing-file']);
  const { spec, content } = catalog.units.get(ID).definition;
  expect(spec.home).toEqual(['op/tasks', 'op/sizes', 'op/tiers']);
  expect([...content.files.keys()].sort()).toEqual([
    'op/roles/shop/tasks/main.yml',
    'op/sizes/small.yml',
    'op/tasks/more.yml',
    'op/tiers/tier-gold.yml',
  ]);
});
