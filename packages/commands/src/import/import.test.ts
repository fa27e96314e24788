import { expect, test } from 'vitest';
import { textOf } from '../testing/bench.ts';
import { flavor, tenant } from '../testing/objects.ts';
import { Charts } from './charts.ts';
import { Findings } from './findings.ts';
import { importRelease } from './releases.ts';
import { overlay, secretTextsOf, splitSecrets } from './secret-values.ts';
import { importTenants } from './tenants.ts';

const secret = (stringData) => textOf({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData });
const file = (name, text = '') => ({ name, data: btoa(text) });

function release({ name = 'web', metadata = {}, chart = {}, ...rest } = {}) {
  const described = { name: 'app', version: '1.0.0', ...metadata };
  const content = { chart: { metadata: described, templates: [file('templates/a.yaml')], ...chart } };
  return { name, namespace: 'apps', metadata: described, config: {}, manifest: '', hooks: [], content, ...rest };
}

function imported(record) {
  const findings = new Findings();
  return { findings, secret: importRelease(record, new Charts([record], undefined, findings), findings) };
}

test('values are secret by their key, their form, or where they end up, and references to Secrets are not', () => {
  const open = {
    auth: { enabled: true, existingSecret: 'db', password: '' },
    imagePullSecrets: [{ name: 'pull' }],
    tolerations: [{ key: 'gpu', operator: 'Exists' }],
    tls: { secretName: 'tls' },
    quota: { secrets: 40 },
    nginx: { 'server-tokens': 'false', tokenTTL: '15m', port: 5432 },
  };
  const hidden = {
    auth: { rootPassword: 1234 },
    env: [{ name: 'API_TOKEN', value: 'x' }],
    'a.b\n': 'postgres://app:pw@db/app',
    registry: { login: 'in-a-login' },
    pin: 'ab',
    doorCode: 4711,
    config: 'first line here\nsecond line here',
  };
  const manifest = secret({ docker: `{"auth":"${btoa('me:in-a-login')}"}`, pin: 'ab', port: '5432', door: '4711' });
  const hooks = [secret({ file: 'x:\n  first line here\n  second line here' })];
  const split = splitSecrets(overlay(open, hidden), secretTextsOf([release({ manifest, hooks })]));
  expect([split.open, split.secret]).toEqual([open, hidden]);
  expect(split.paths).toEqual([
    'auth.rootPassword',
    'env',
    '["a.b\\n"]',
    'registry.login',
    'pin',
    'doorCode',
    'config',
  ]);
});

test.each([
  ['subcharts (redis)', { metadata: { dependencies: [{ name: 'redis' }] } }],
  ['subcharts (disabled)', { chart: { lock: { dependencies: [{ name: 'disabled' }] } } }],
  ['subcharts (vendored)', { manifest: '# Source: app/charts/vendored/templates/a.yaml\n' }],
  ['none of its templates', { chart: { templates: [] } }],
  ['not safe', { chart: { files: [file('../../outside')] } }],
  ['holds a secret', { chart: { files: [file('pw', 'long-password')] }, manifest: secret({ a: 'long-password' }) }],
])('a chart is named but not written: %s', (cause, fields) => {
  const { files, tasks } = imported(release(fields)).findings;
  expect([...files.keys()]).toEqual(['releases/apps.web.yaml']);
  expect(files.get('releases/apps.web.yaml')).toContain('../charts/app-1.0.0');
  expect(tasks).toEqual([expect.stringContaining(cause)]);
  expect(tasks[0]).toContain('helm pull app --repo URL --version 1.0.0');
});

test('a secret among a chart’s defaults moves to the Secret too', () => {
  const { findings, secret: made } = imported(release({ chart: { values: { password: 'default-pw', port: 80 } } }));
  expect(findings.files.get('charts/app-1.0.0/values.yaml')).toBe('port: 80\n');
  expect(atob(made.data['values.yaml'])).toBe('password: default-pw\n');
});

test('tenants get the commonest chart, and a flavor’s secret suspends those that use it', () => {
  const tenants = Object.entries({ old: '0.9.0', a: '1.0.0', tenantry: '1.0.0' }).map(([name, version]) => ({
    definition: tenant(name, name === 'a' ? { flavorRef: { name: 'ci' } } : {}),
    release: release({ name, metadata: { version } }),
  }));
  const findings = new Findings();
  const charts = new Charts(
    tenants.map((one) => one.release),
    'oci://charts.example.org',
    findings,
  );
  const pinned = importTenants(
    tenants,
    [flavor('ci', { token: 'runner-token', flavorRef: { name: 'base' } })],
    charts,
    findings,
  );
  expect(findings.files.get('flavors/ci.yaml')).not.toContain('flavorRef');
  expect(pinned.chart).toEqual({ repo: 'oci://charts.example.org', name: 'app', version: '1.0.0' });
  expect(findings.notes).toContainEqual(expect.stringContaining('old is on app-0.9.0; applying moves it to app-1.0.0'));
  expect(findings.files.get('tenants/a.yaml')).toMatch(/token \(of the flavor ci\)[^]*suspend: "true"/);
  expect(findings.files.get('tenants/tenantry_.yaml')).not.toContain('suspend');
  expect([...findings.files.values()].join()).not.toContain('runner-token');
});

test('a password in a flag or a connection string is kept out of git', () => {
  const values = { args: ['--db-password=hunter2'], conn: 'Server=db;Password=hunter2', flags: ['--port=80'] };
  expect(JSON.stringify(splitSecrets(values, []).open)).toBe('{"flags":["--port=80"]}');
});
