import { stringify } from 'yaml';
import type { Measure } from './results.ts';
import { type Files, type Tenant, tenantFile, tenantsOf } from './workload.ts';

/** What a repository is filled with. Each unit has a namespace of its name, with a quota of `pods`. */
export interface UnitKind {
  /** As a preview's headline has it. */
  noun: string;
  /** What all the units need, beyond a new repository's files. */
  shared: Files;
  fileOf(unit: Tenant): Files;
  onboarding: Measure;
  change: Measure;
  preview: Measure;
}

export const TENANT: UnitKind = {
  noun: 'tenant',
  shared: {},
  fileOf: tenantFile,
  onboarding: 'onboard: Tenantry',
  change: 'one change',
  preview: 'one preview',
};

/** Its chart has no workload, which would never get healthy here. */
export const RELEASE: UnitKind = {
  noun: 'unit',
  shared: {
    'charts/app/Chart.yaml': stringify({ apiVersion: 'v2', name: 'app', version: '1.0.0' }),
    'charts/app/templates/objects.yaml': [
      template('ServiceAccount', 'automountServiceAccountToken: false'),
      template('ConfigMap', 'data: { name: {{ .Release.Name | quote }} }'),
      template('Service', 'spec: { selector: { app: {{ .Release.Name | quote }} }, ports: [{ port: 80 }] }'),
      template('ResourceQuota', 'spec: { hard: { pods: {{ .Values.pods | quote }} } }'),
    ].join('---\n'),
  },
  fileOf: ({ name, pods }) => ({
    [`releases/${name}.yaml`]: stringify({
      apiVersion: 'tenantry.dev/v1alpha1',
      kind: 'Release',
      metadata: { name, namespace: name },
      spec: { chart: '../charts/app', createNamespace: true, values: { pods } },
    }),
  }),
  onboarding: 'onboard: Releases',
  change: 'one change of a Release',
  preview: 'one preview of a Release',
};

export function filesOf(kind: UnitKind, count: number): Files {
  const own = tenantsOf(count).flatMap((unit) => Object.entries(kind.fileOf(unit)));
  return { ...kind.shared, ...Object.fromEntries(own) };
}

function template(kind: string, body: string): string {
  return `apiVersion: v1\nkind: ${kind}\nmetadata:\n  name: {{ .Release.Name }}\n${body}\n`;
}
