import {
  adminNamespaceOf,
  DEFAULT_POD_SECURITY,
  isJsonObject,
  type Json,
  POD_SECURITY_LABEL,
  type SourceLocation,
  type TenantUnit,
  textAt,
  valueAt,
} from '@tenantry/model';
import type { UnitKind } from '@tenantry/pipeline';
import { tenantInstall } from '@tenantry/render';
import { credentialsOfLayers } from '../chart/credentials.ts';
import { chartLayersOf } from '../chart/explain.ts';
import { resolveChart } from '../chart/fetch.ts';
import { groupsOf } from './groups.ts';
import { mirrorTenant, mirrorTenants, tenantNameOf, tenantTraitsOf } from './mirrors.ts';
import { readTenants } from './read.ts';
import { ensureTenantRole } from './role.ts';
import { FLAVOR, TENANT } from './schema.ts';

/** A TenantNamespace, rendered with its flavor through the tenants' chart. */
export const tenantKind: UnitKind<TenantUnit> = {
  type: 'tenant',
  idForm: '<name>',
  definitions: [TENANT, FLAVOR],
  read: readTenants,
  resolve: (inputs, context) => resolveChart(inputs, context, inputs.unit.chart, (unit, chart) => ({ ...unit, chart })),
  chartOf: tenantInstall,
  namespacesOf: ({ name }) => ({ default: adminNamespaceOf(name), made: [name, adminNamespaceOf(name)] }),
  tenantNameOf,
  keywordsOf,
  groupsOf,
  // The built-in chart passes on the tenant's own values, where a misspelt field could open a NetworkPolicy.
  dropsUnknownFields: ({ chart }) => chart.type !== 'builtin',
  credentialsOf: ({ layers }) => credentialsOfLayers(layers),
  podSecurityOf,
  teamRulesOf,
  traitsOf: tenantTraitsOf,
  beforeApply: ensureTenantRole,
  afterApply: mirrorTenant,
  afterPass: mirrorTenants,
  layersOf: (unit, context) => chartLayersOf(tenantInstall(unit), context),
};

/** Its flavors, and the labels of its namespaces. */
function keywordsOf({ layers }: TenantUnit): string[] {
  const labels = layers.flatMap(({ values }) =>
    ['extra', 'user', 'admin'].map((scope) => values[`${scope}NamespaceLabels`]).filter(isJsonObject),
  );
  return [
    ...layers.slice(0, -1).map(({ name }) => name),
    ...labels.flatMap((map) => Object.keys(map).map((key) => `${key}=${textAt(map, key) ?? ''}`)),
  ];
}

/** The level that a tenant or its flavor sets for the tenant's own namespace, or else the default. */
function podSecurityOf({ layers }: TenantUnit): string {
  const [own, shared] = ['userNamespaceLabels', 'extraNamespaceLabels'].map((map) => {
    const layer = layers.findLast(
      ({ values }) => values[map] === null || valueAt(values, map, POD_SECURITY_LABEL) !== undefined,
    );
    return valueAt(layer?.values, map, POD_SECURITY_LABEL);
  });
  const level = own === undefined ? shared : own;
  return typeof level === 'string' ? level : DEFAULT_POD_SECURITY;
}

/** As with any list among the values, the tenant's replaces its flavor's. */
function teamRulesOf({ layers, source }: TenantUnit): { value: Json; source: SourceLocation } {
  const layer = layers.findLast(({ values }) => valueAt(values, 'teamRules') !== undefined);
  return { value: valueAt(layer?.values, 'teamRules') ?? [], source: layer?.locate(['teamRules']) ?? source };
}
