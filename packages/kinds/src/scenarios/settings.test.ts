import { expect, test } from 'vitest';
import { catalogOf, configMap, errorCodes, instanceOf, tenant } from '../testing/repository.ts';

test('only the name is required', async () => {
  expect((await instanceOf({})).instance).toEqual({
    name: 'test',
    prune: { graceMs: 86_400_000, confirmAbove: 10 },
    pullRequests: { autoMerge: false, mergeMethod: 'merge' },
    plays: { lint: false },
    drift: 'heal',
    rollback: { onFailure: 'none', afterMs: 600_000 },
  });
  const { instance } = await instanceOf({}, 'include:\nprune: {grace: 0, confirmAbove: 0}');
  expect(instance.prune).toEqual({ graceMs: 0, confirmAbove: 0 });
});

test('reads the settings for pull requests and rollback', async () => {
  const pullRequests = { autoMerge: true, mergeMethod: 'squash' };
  const settings = `pullRequests: ${JSON.stringify(pullRequests)}\nrollback: {onFailure: pull-request, after: 1m}`;
  expect((await instanceOf({}, settings)).instance).toMatchObject({
    pullRequests,
    rollback: { onFailure: 'pull-request', afterMs: 60_000 },
  });
});

test.each([
  ['exlude: []', 'unknown key "exlude"; did you mean "exclude"?'],
  ['prune: {grase: 1h}', 'unknown key "grase" in prune; did you mean "grace"?'],
  ['colour: red', 'the keys are name, include, exclude, '],
  ['prune: {grace: 24}', 'prune.grace must be a duration'],
  ['prune: {grace: true}', 'prune.grace must be a duration'],
  ['prune: {confirmAbove: -1}', 'cannot be negative'],
  ['prune: {confirmAbove: 1.5}', 'whole number'],
  ['pullRequests: {mergeMethod: fast}', 'must be merge, squash or rebase'],
  ['pullRequests: {autoMerge: "no"}', 'true or false'],
  ['rollback: {onFailure: revert}', 'must be none or pull-request'],
  ['rollback: {after: 10}', 'must be a duration'],
  ['include: common', 'include must be a list'],
  ['include: [none]', 'does not exist'],
  ['include: [../up]', "out of the repository; if this is one directory of it, run from the repository's root"],
  ['include: [/etc]', 'leads out of the repository'],
  ['include: [other]', 'another instance'],
  ['exclude: ["!keep"]', 'exclude[0] cannot start with "!"'],
  ['exclude: [""]', 'cannot be empty'],
  ['exclude: ["a[b"]', 'not a valid glob'],
  ['teams: ./teams', 'teams "./teams" does not exist'],
  ['tenants: {chart: ../up}', 'leads out of the repository'],
  ['overrides: [tenant/a]', 'overrides must be a map'],
  ['overrides: {tenant/a: big}', 'overrides["tenant/a"] must be a map'],
  ['vars: {my-region: eu}', 'vars["my-region"] must be a name of letters'],
  ['vars: {zones: [a]}', 'vars.zones must be text, a number'],
  ['vars: {zone: }', 'write "" for none'],
  ['vars: {version: 1.10}', 'vars.version is read as 1.1; write that, or quote it'],
  ['vars: {country: no}', 'vars.country is read as false'],
  ['name: again', 'already set on line 1'],
])('%s leaves no instance: %s', async (settings, message) => {
  const { instance, diagnostics } = await instanceOf({ 'other/tenantry.yaml': 'name: other' }, settings);
  expect(instance).toBeUndefined();
  expect(diagnostics).toMatchObject([{ file: 'tenantry.yaml', line: 2, message: expect.stringContaining(message) }]);
});

test.each([
  ['', 'name is missing'],
  ['prune: {}', 'name is missing'],
  ['name: My Platform', 'lower-case'],
  ['name: 1', 'quote it'],
  ['- a', 'must be a map'],
  ['name: a\n---\nname: b', 'one document'],
])('%j is refused: %s', async (text, message) => {
  const { instance, diagnostics } = await catalogOf({ 'tenantry.yaml': text });
  expect([instance, diagnostics]).toMatchObject([undefined, [{ message: expect.stringContaining(message) }]]);
});

test('without tenantry.yaml the rest is read, and a warning says where there is one', async () => {
  const catalog = await catalogOf({ 'a.yaml': configMap('a'), 'clusters/prod/tenantry.yaml': 'name: prod' });
  expect(errorCodes(catalog)).toEqual({ 'manifests/.': [] });
  expect(catalog).toMatchObject({
    instance: undefined,
    diagnostics: [
      { code: 'no-instance', severity: 'warning', message: expect.stringContaining('--path clusters/prod') },
    ],
  });
});

test.each(['none', '..', 'tenantry.yaml'])('--path %s is an error', async (path) => {
  const { instance, diagnostics } = await catalogOf({ 'tenantry.yaml': 'name: a' }, path);
  expect(instance).toBeUndefined();
  expect(diagnostics[0]).toMatchObject({ severity: 'error', code: 'invalid-path' });
});

test('a chart is listed with symlinks followed, and is part of the digest', async () => {
  const read = async (helper) => {
    const chart = { 'c/Chart.yaml': 'apiVersion: v2', 'c/templates': { link: '../.shared' }, '.shared/a.tpl': helper };
    return (await instanceOf({ ...chart, 'a.yaml': tenant('a') }, 'tenants: {chart: ./c}')).units.get('tenant/a');
  };
  const unit = await read('one');
  expect(Object.fromEntries(unit.chart.files)).toEqual({
    'Chart.yaml': 'c/Chart.yaml',
    'templates/a.tpl': '.shared/a.tpl',
  });
  expect((await read('two')).digest).not.toBe(unit.digest);
});

test.each([
  {},
  { 'c/README.md': '' },
  { 'c/Chart.yaml': '', 'c/out': { link: '../../x' } },
  { 'c/Chart.yaml': '', 'c/self': { link: '.' } },
])('a bad chart blocks every tenant and is reported once: %j', async (chart) => {
  const catalog = await instanceOf({ ...chart, 'a.yaml': tenant('a'), 'b.yaml': tenant('b') }, 'tenants: {chart: ./c}');
  expect(errorCodes(catalog)).toEqual({ 'tenant/a': ['invalid-chart'], 'tenant/b': ['invalid-chart'] });
  expect(catalog).toMatchObject({ instance: { name: 'test' }, diagnostics: [{ line: 2 }] });
});
