import { cp, mkdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from '@tenantry/sandbox';
import { parse, stringify } from 'yaml';
import type { KubeObject } from './cluster/same-objects.ts';
import type { Options } from './options.ts';

const BUILT_IN_CHART = fileURLToPath(new URL('../../../packages/render/chart', import.meta.url));
const FLAVOR = 'standard';

export const SHAPES = 5;

type Values = Record<string, unknown>;
export type Files = Record<string, string>;

export interface Tenant {
  name: string;
  /** Tenants of one shape differ in their names alone. */
  shape: number;
  pods: number;
}

/** The chart and the values that every contender gets. */
export interface Workload {
  chartDir: string;
  isBuiltIn: boolean;
  chartName: string;
  flavor: Values;
}

export async function loadWorkload({ chart, values }: Options, scratch: string): Promise<Workload> {
  const chartDir = join(scratch, 'chart');
  const source = chart ?? BUILT_IN_CHART;
  await mkdir(chartDir);
  if ((await stat(source)).isDirectory()) await cp(source, chartDir, { recursive: true, dereference: true });
  else await run('tar', ['-xzf', source, '-C', chartDir, '--strip-components=1']);
  const manifest = await readFile(join(chartDir, 'Chart.yaml'), 'utf8').catch((cause: unknown) => {
    throw new Error(`--chart ${source} has no Chart.yaml`, { cause });
  });
  const { name, version } = parse(manifest) as { name: string; version: string };
  const given: unknown = values === undefined ? {} : parse(await readFile(values, 'utf8'));
  if (!isMap(given)) throw new Error('--values must name a YAML file that holds a map');
  const flavor = {
    quota: { requests: { cpu: 2, memory: '4Gi' } },
    roleBindings: { groupPrefix: 'team:' },
    ...(chart === undefined && { networkPolicy: { ingress: { ipBlocks: [] }, egress: { ipBlocks: [] } } }),
  };
  return { chartDir, isBuiltIn: chart === undefined, chartName: `${name} ${version}`, flavor: merge(flavor, given) };
}

export function tenantAt(index: number): Tenant {
  const shape = index % SHAPES;
  return { name: `tenant-${String(index).padStart(5, '0')}`, shape, pods: 10 + shape };
}

export function tenantsOf(size: number): Tenant[] {
  return Array.from({ length: size }, (_, index) => tenantAt(index));
}

export function tenantFile(tenant: Tenant): Files {
  return { [`tenants/${tenant.name}.yaml`]: definition('TenantNamespace', tenant.name, specOf(tenant)) };
}

/** It changes every tenant's quota. */
export function editFlavor(workload: Workload, cpu = 99): Workload {
  return { ...workload, flavor: merge(workload.flavor, { quota: { requests: { cpu } } }) };
}

export function flavorFile({ flavor }: Workload): Files {
  return { [`flavors/${FLAVOR}.yaml`]: definition('TenantNamespaceFlavor', FLAVOR, flavor) };
}

/** The layers of docs/reference/tenants.md, without Tenantry's code. Comparing the objects shows that the two agree. */
export function helmValues({ flavor }: Workload, tenant: Tenant): Values {
  const { name } = tenant;
  const defaults = {
    magicnamespace: { tiller: { enabled: false } },
    ingress: { nginx: { enabled: true } },
    gitlabRunner: { autoSetNamespaceAndTags: true, spec: { runners: { namespace: name, tags: name } } },
  };
  const forced = {
    namespace: name,
    magicnamespace: { namespace: name },
    ingress: {
      nginx: { clusterRole: 'tenant-namespace-operator-ingress-controller' },
      controller: { scope: { namespace: name } },
    },
    gateway: { className: 'tenant-namespace-operator' },
  };
  return [flavor, specOf(tenant), forced].reduce(merge, defaults);
}

export function adminNamespace({ name }: Tenant): string {
  return `${name}-admin`;
}

/** Tenantry makes these beside the chart's objects. */
export function namespacesOf(workload: Workload, tenant: Tenant): KubeObject[] {
  const values = helmValues(workload, tenant) as Record<string, Record<string, string> | undefined>;
  return Object.entries({ admin: adminNamespace(tenant), user: tenant.name }).map(([type, name]) => {
    const given = (what: string): object => ({
      ...values[`extraNamespace${what}`],
      ...values[`${type}Namespace${what}`],
    });
    const labels = {
      'pod-security.kubernetes.io/enforce': 'baseline',
      ...given('Labels'),
      name,
      'miscscripts.pnnl.gov/namespace-type': type,
    };
    return {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name, labels, annotations: { ...given('Annotations') } },
    };
  });
}

function specOf({ name, pods }: Tenant): Values {
  return { flavorRef: { name: FLAVOR }, quota: { pods }, extraNamespaceLabels: { 'example.org/team': `of-${name}` } };
}

function definition(kind: string, name: string, spec: Values): string {
  return stringify({ apiVersion: 'miscscripts.pnnl.gov/v1beta1', kind, metadata: { name }, spec });
}

function merge(base: Values, over: Values): Values {
  const merged = Object.entries(over).map(([key, value]): [string, unknown] => {
    const below = base[key];
    return [key, isMap(below) && isMap(value) ? merge(below, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}

function isMap(value: unknown): value is Values {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
