import { versionsWithin } from '@tenantry/model';
import { expect, test } from 'vitest';
import { errorCodes, instanceOf, places, tenant } from '../testing/repository.ts';

const DIGEST = `sha256:${'a'.repeat(64)}`;
const release = (chart) =>
  `apiVersion: tenantry.dev/v1alpha1\nkind: Release\nmetadata: {name: a, namespace: n1}\nspec:\n  chart: ${chart}\n`;
const chartYaml = (name, ...dependencies) =>
  `apiVersion: v2\nname: ${name}\nversion: 1.0.0\ndependencies:\n${dependencies.map((one) => `- {${one}}\n`).join('')}`;

async function chartWith(files) {
  const catalog = await instanceOf({ ...files, 'a.yaml': tenant('a') }, 'tenants: {chart: ./c}');
  return { catalog, ...catalog.units.get('tenant/a') };
}

test.each([
  ['{repo: "https://Example.org:443/a/", name: b, version: v1.2.3}', ['https://example.org/a', 'b', 'v1.2.3']],
  ['{repo: "oci://example.org:5000", name: b, version: 1.2.3-rc.1}', ['oci://example.org:5000', 'b', '1.2.3-rc.1']],
  ['oci://example.org:5000/a/b:1.2.3_4', ['oci://example.org:5000/a', 'b', '1.2.3+4']],
  [`oci://example.org/b@${DIGEST}`, ['oci://example.org', 'b', DIGEST]],
  [`oci://example.org/b:1.0.0@${DIGEST}`, ['oci://example.org', 'b', DIGEST]],
])('tenants and releases take %s', async (written, [repo, name, version]) => {
  const catalog = await instanceOf(
    { 'a.yaml': tenant('a'), 'r.yaml': release(written) },
    `tenants: {chart: ${written}}`,
  );
  expect(catalog.diagnostics).toEqual([]);
  const reference = { repo, name, version };
  expect(catalog.units.get('tenant/a').chart).toMatchObject({ type: 'remote', pulls: [{ reference }] });
  expect(catalog.units.get('release/n1/a').from.chart.pulls).toMatchObject([{ reference, source: { line: 5 } }]);
  expect(catalog.chartAccess.references).toEqual([reference, reference]);
});

test.each([
  ['{repo: "https://example.org", name: b, version: ^1.2.3}', 'spec.chart.version must be an exact version'],
  ['{repo: "https://example.org", name: b, version: 1.2}', 'so that one commit always means the same chart'],
  [`{repo: "https://example.org", name: b, version: "${DIGEST}"}`, 'must be an exact version'],
  ['{repo: "https://example.org", name: b}', 'spec.chart.version is missing'],
  ['{repo: "https://example.org", name: b, version: 1.0.0, verson: 1}', 'did you mean "version"'],
  ['{repo: "https://example.org", name: ../b, version: 1.0.0}', 'must be the name of a chart'],
  ['{repo: stable, name: b, version: 1.0.0}', 'must be a URL that starts with'],
  ['{repo: "https://me:canary@example.org", name: b, version: 1.0.0}', 'holds a login'],
  ['{repo: "https://example.org/?token=canary", name: b, version: 1.0.0}', 'cannot have a "?"'],
  ['oci://me:canary@example.org/b:1.0.0', 'holds a login'],
  ['oci://example.org/b', 'must end in ":" and an exact version'],
  ['oci://example.org/b:latest', 'must end in ":" and an exact version'],
  ['oci://example.org/a/B:1.0.0', 'must be a path, oci://'],
  ['oci://example.org/b@sha256:abc', '64 hex digits'],
  ['oci://example.org:5000', 'must be a path, oci://'],
  ['https://me:canary@example.org/b-1.0.0.tgz', 'must be a path, oci://'],
])('%s is refused', async (written, message) => {
  const { diagnostics } = await instanceOf({ 'r.yaml': release(written) });
  expect(diagnostics).toMatchObject([{ severity: 'error', line: 5, message: expect.stringContaining(message) }]);
  expect(diagnostics[0].message).not.toContain('canary');
});

test('allowHosts takes hosts, not URLs', async () => {
  const good = await instanceOf({}, 'charts: {allowHosts: ["A.org:443", "*.b.org", "c.org:5000"]}');
  expect(good.chartAccess.allowHosts).toEqual(['a.org', '*.b.org', 'c.org:5000']);
  const bad = await instanceOf({}, 'charts: {allowHosts: ["https://a.org", "*"]}');
  expect(places(bad)).toEqual(['tenantry.yaml:2 invalid-settings', 'tenantry.yaml:2 invalid-settings']);
});

test('dependencies come from charts/, then from paths and locks, at every depth', async () => {
  const files = (helper) => ({
    'c/Chart.yaml': chartYaml(
      'c',
      'name: lib, repository: "file://../lib", version: 1.x, alias: one',
      'name: lib, repository: "file://../lib", alias: two',
      'name: db, repository: "https://a.org/", version: ">=1.0.0, <2"',
      'name: added, repository: "https://a.org", version: 5.0.0',
      'name: packed, repository: "https://unused.org", version: 1.0.0',
      'name: inner, repository: "https://unused.org", version: 1.0.0',
    ),
    'c/Chart.lock': 'dependencies: [{name: db, version: 1.4.0}]',
    'c/charts/packed-1.0.0.tgz': '',
    'c/charts/db-operator-1.0.0.tgz': '',
    'c/charts/other/Chart.yaml': 'name: inner',
    'c/charts/other/requirements.yaml': 'dependencies: [{name: old, repository: "https://b.org", version: 2.0.0}]',
    'lib/Chart.yaml': chartYaml('lib', 'name: cache, repository: "oci://c.org/x", version: ~3.1'),
    'lib/Chart.lock': 'dependencies: [{name: cache, version: 3.1.2}]',
    'lib/.helmignore': '# drafts\n*.bak\nnotes/\n.helmignore',
    'lib/notes/a': '',
    'lib/templates/a.bak': '',
    'lib/templates/notes': helper,
  });
  const { chart, digest, errors } = await chartWith(files('1'));
  expect(errors).toEqual([]);
  expect([...chart.files].filter(([, real]) => real.startsWith('lib/'))).toEqual([
    ['charts/lib-1.0.0/Chart.lock', 'lib/Chart.lock'],
    ['charts/lib-1.0.0/Chart.yaml', 'lib/Chart.yaml'],
    ['charts/lib-1.0.0/templates/notes', 'lib/templates/notes'],
  ]);
  expect(chart.pulls.map(({ into, reference }) => [into, ...Object.values(reference)].join(' '))).toEqual([
    'charts/other/charts https://b.org old 2.0.0',
    'charts/lib-1.0.0/charts oci://c.org/x cache 3.1.2',
    'charts https://a.org db 1.4.0',
    'charts https://a.org added 5.0.0',
  ]);
  expect((await chartWith(files('2'))).digest).not.toBe(digest);
});

test.each([
  ['Chart.yaml', 'requirements.lock'],
  ['requirements.yaml', 'Chart.lock'],
])('the dependencies of %s can be locked in %s', async (list, lock) => {
  const { chart, errors } = await chartWith({
    'c/Chart.yaml': chartYaml('c'),
    [`c/${list}`]: chartYaml('c', 'name: db, repository: "https://a.org", version: 1.x'),
    [`c/${lock}`]: 'dependencies: [{name: db, version: 1.4.0}]',
  });
  expect([errors, chart.pulls?.[0]?.reference.version]).toEqual([[], '1.4.0']);
});

test.each([
  ['name: lib, repository: "file://../../lib"', 'leads out of the repository'],
  ['name: lib, repository: "file:///lib"', 'leads out of the repository'],
  ['name: lib, repository: "file://../none"', 'does not exist'],
  ['name: c, repository: "file://."', 'leads back'],
  ['name: other, repository: "file://../lib"', 'does not have this name'],
  ['name: lib, repository: "file://../lib", version: 2.x', 'has version 1.0.0, which is not within "2.x"'],
  ['name: db, repository: "@stable", version: 1.0.0', 'write the URL'],
  ['name: db, repository: "https://me:canary@a.org", version: 1.0.0', 'holds a login'],
  ['name: ../db, repository: "https://a.org", version: 1.0.0', 'its name must be'],
  ['name: db, repository: "https://a.org", version: newest', 'its version must be'],
  ['name: db, repository: "https://a.org", version: ^2.0.0', 'run "helm dependency update"'],
  ['name: new, repository: "https://a.org", version: 1.x', '"1.x" is a range with no lock'],
  ['name: new, repository: "oci://a.org/x"', '"*" is a range with no lock'],
])('the dependency {%s} blocks the unit', async (dependency, message) => {
  const { catalog, errors } = await chartWith({
    'c/Chart.yaml': chartYaml('c', dependency),
    'c/Chart.lock': 'dependencies: [{name: db, version: 1.4.0}]',
    'lib/Chart.yaml': chartYaml('lib'),
  });
  expect(errorCodes(catalog)).toEqual({ 'tenant/a': ['invalid-dependency'] });
  expect(errors).toMatchObject([{ file: 'c/Chart.yaml', line: 5, message: expect.stringContaining(message) }]);
  expect(errors[0].message).not.toContain('canary');
});

test.each([
  ['1.x.x', ['1.10.0', 'v1.2.0']],
  ['>= 1.0, != 1.10.0', ['2.0.0', 'v1.2.0']],
  ['~1.2 || 2', ['2.0.0', 'v1.2.0']],
  ['>=2.0.0-0', ['2.1.0-rc.1', '2.0.0']],
])('the range %s is read as in Helm', async (range, within) => {
  expect(await versionsWithin(range, ['v1.2.0', '2.1.0-rc.1', '1.10.0', '2.0.0'])).toEqual(within);
});
