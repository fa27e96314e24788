import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { toolPath } from '@tenantry/toolchain';
import { definition } from './service.ts';

const PLANTED = [
  ...['secret', 'changedSecret', 'rejectedSecret', 'malformedSecret', 'driftedSecret', 'encryptedSecret'],
  ...['chartValue', 'changedChartValue', 'valueFromSecret', 'schemaValue', 'failValue', 'rejectedValue', 'tenantValue'],
  ...['playVar', 'failingPlayVar', 'playVarFromSecret', 'brokenFile', 'chartUrlPassword'],
  ...['webhookSecret', 'sealKey', 'redisPassword', 'chartPassword', 'dashboardToken'],
] as const;

export type Canaries = Record<(typeof PLANTED)[number], string>;

export function createCanaries(): Canaries {
  return Object.fromEntries(PLANTED.map((name) => [name, `c${randomBytes(12).toString('hex')}`])) as Canaries;
}

/** The names of the values that `text` holds, plain or at any of the three places in a group of base64. */
export function namesFoundIn(text: string, values: Record<string, string>): string[] {
  const formsOf = (value: string): string[] => [
    value,
    ...['', '.', '..'].map((padding) => btoa(padding + value).slice(4, -4)),
  ];
  return Object.keys(values).filter((name) => formsOf(values[name] ?? '').some((form) => text.includes(form)));
}

export function createAgeKey(): { key: string; encrypt: (json: string) => string } {
  const run = (tool: 'age-keygen' | 'sops', args: string[], input?: string): string =>
    execFileSync(toolPath(tool), args, { input, stdio: 'pipe' }).toString();
  const pair = run('age-keygen', []);
  const flags = ['--age', /age1\w+/.exec(pair)?.[0] ?? '', '--encrypted-regex', '^stringData$'];
  return {
    key: /AGE-SECRET-KEY-\w+/.exec(pair)?.[0] ?? '',
    encrypt: (json) => run('sops', ['encrypt', ...flags, '--filename-override', 'secret.json'], json),
  };
}

function object(apiVersion: string, kind: string, name: string, content: object): string {
  return JSON.stringify({ apiVersion, kind, metadata: { name, namespace: 'default' }, ...content });
}

export const secret = (name: string, content: object): string => object('v1', 'Secret', name, content);
export const release = (name: string, spec: object): string =>
  object('tenantry.dev/v1alpha1', 'Release', name, { spec: { chart: '../chart', ...spec } });

/** It prints both of its variables, from a task and as a loop's item. */
function play(name: string, password: string, action: 'debug' | 'fail'): string {
  const task = { name: 'Say it', [`ansible.builtin.${action}`]: { msg: 'said {{ item }} and {{ given }}' } };
  const playbook = [{ hosts: 'localhost', gather_facts: false, tasks: [{ ...task, loop: ['{{ db_password }}'] }] }];
  const spec = { playbook, vars: { db_password: password }, varsFrom: [{ secret: 'for-play' }], retries: 0 };
  return object('tenantry.dev/v1alpha1', 'Play', name, { spec });
}

const TEMPLATE = `{{ if .Values.refuse }}{{ fail (printf "refused %s %s" .Values.password (printf "a:%s" .Values.password | b64enc)) }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }} }
data: {url: {{ printf "db://app:%s@db/%s" .Values.password .Values.given | b64enc }} }
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {password: {{ .Values.password }}, given: {{ .Values.given }}, login: {{ printf "a:%s" .Values.password | b64enc }} }
{{ if .Values.invalid }}
---
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }} }
spec: {type: {{ .Values.password }}, ports: [{port: 80}]}
{{ end }}`;

function shop(password: string): string {
  const valuesFrom = [{ kind: 'Secret', name: 'for-chart', key: 'text', targetPath: 'given' }];
  return release('shop', { values: { password }, valuesFrom });
}

/** A repository in which everything works, but for a chart whose server refuses the login. */
export function soundFiles(canaries: Canaries, chartRepository: string, encrypt: (json: string) => string) {
  const schema = { properties: { password: { type: 'string', pattern: '^c' }, token: { pattern: '^never$' } } };
  return {
    'chart/Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0\n',
    'chart/values.yaml': 'given: none\n',
    'chart/values.schema.json': JSON.stringify(schema),
    'chart/templates/all.yaml': TEMPLATE,
    'plain/db.json': secret('db', { stringData: { any: canaries.secret } }),
    'given/chart.json': secret('for-chart', { data: { text: btoa(canaries.valueFromSecret) } }),
    'given/play.json': secret('for-play', { stringData: { given: canaries.playVarFromSecret } }),
    'sops/secret.json': encrypt(secret('encrypted', { stringData: { any: canaries.encryptedSecret } })),
    'units/shop.json': shop(canaries.chartValue),
    'units/remote.json': release('remote', { chart: { repo: chartRepository, name: 'app', version: '1.0.0' } }),
    'units/tenant.json': definition('TenantNamespace', 'sound', {}),
  };
}

/** Changes two secrets, and adds every way to fail with one in hand. */
export function troubledFiles(canaries: Canaries) {
  const login = `https://ci:${canaries.chartUrlPassword}@127.0.0.1`;
  return {
    'plain/db.json': secret('db', { stringData: { any: canaries.changedSecret } }),
    'units/shop.json': shop(canaries.changedChartValue),
    'rejected/secret.json': secret('rejected', {
      type: 'kubernetes.io/dockerconfigjson',
      stringData: { '.dockerconfigjson': canaries.rejectedSecret },
    }),
    'malformed/secret.json': secret('malformed', { data: { any: `${canaries.malformedSecret}!` } }),
    'broken/secret.yaml': `apiVersion: v1\nkind: Secret\nstringData:\n  a: *${canaries.brokenFile}\n  b: "${canaries.brokenFile}\\q" ${canaries.brokenFile}: [\n`,
    'broken/secret.json': `{"kind": "Secret", "stringData": {"a": "b" ${canaries.brokenFile}}`,
    'units/schema.json': release('schema', { values: { password: 'c', token: canaries.schemaValue } }),
    'units/fail.json': release('fail', { values: { password: canaries.failValue, refuse: true } }),
    'units/invalid.json': release('invalid', { values: { password: canaries.rejectedValue, invalid: true } }),
    'units/login.json': release('login', { chart: { repo: login, name: 'app', version: '1.0.0' } }),
    'units/troubled.json': definition('TenantNamespace', 'troubled', {
      quota: { pods: `db://app:${canaries.tenantValue}@db` },
    }),
    'units/succeeds.json': play('succeeds', canaries.playVar, 'debug'),
    'units/fails.json': play('fails', canaries.failingPlayVar, 'fail'),
  };
}
