import { adminNamespaceOf, type JsonObject, type TenantUnit, textAt, valueAt } from '@tenantry/model';
import { merge, mergeLayers } from '../layers.ts';
import type { RendererOptions, TenantAddress } from '../renderer-types.ts';

const NAMESPACE_TYPE = 'miscscripts.pnnl.gov/namespace-type';

const DEFAULTS: JsonObject = {
  magicnamespace: { tiller: { enabled: false } },
  gitlabRunner: { autoSetNamespaceAndTags: true, spec: { runners: {} } },
  ingress: { nginx: { enabled: true } },
  extraNamespaceLabels: {},
  adminNamespaceLabels: {},
  userNamespaceLabels: {},
  extraNamespaceAnnotations: {},
  adminNamespaceAnnotations: {},
  userNamespaceAnnotations: {},
};

/** What the flavor and the tenant say, and nothing else. */
export function writtenValues(unit: TenantUnit): JsonObject {
  return mergeLayers(unit.layers);
}

/** All six layers. */
export function finalValues(
  unit: TenantUnit,
  env: RendererOptions['env'],
  address: TenantAddress,
): { values: JsonObject; addressToSave?: string } {
  const given = mergeLayers(unit.layers, DEFAULTS);
  const values = [runnerValues(unit.name, given), forcedValues(unit.name, env)].reduce(merge, given);
  if (address.saved) return { values: withAddress(values, address.saved) };
  const chosen = valueAt(values, 'ingress', 'controller', 'service', 'loadBalancerIP') !== undefined;
  if (chosen || !address.observed || !valueAt(values, 'ingress', 'nginx', 'enabled')) return { values };
  return { values: withAddress(values, address.observed), addressToSave: address.observed };
}

export function forcedLabels(tenant: string, type: 'admin' | 'user'): Record<string, string> {
  return { name: type === 'admin' ? adminNamespaceOf(tenant) : tenant, [NAMESPACE_TYPE]: type };
}

function runnerValues(tenant: string, given: JsonObject): JsonObject {
  if (!valueAt(given, 'gitlabRunner', 'autoSetNamespaceAndTags')) return {};
  const tags = textAt(given, 'gitlabRunner', 'spec', 'runners', 'tags')?.split(',') ?? [];
  return { gitlabRunner: { spec: { runners: { namespace: tenant, tags: [...new Set([...tags, tenant])].join() } } } };
}

function forcedValues(tenant: string, env: RendererOptions['env']): JsonObject {
  return {
    namespace: tenant,
    magicnamespace: { namespace: tenant },
    ingress: {
      nginx: { clusterRole: env.INGRESS_CLUSTERROLE ?? 'tenant-namespace-operator-ingress-controller' },
      controller: { scope: { namespace: tenant } },
    },
    gateway: { className: env.GATEWAY_CLASS_NAME ?? 'tenant-namespace-operator' },
    adminNamespaceLabels: forcedLabels(tenant, 'admin'),
    userNamespaceLabels: forcedLabels(tenant, 'user'),
  };
}

function withAddress(values: JsonObject, loadBalancerIP: string): JsonObject {
  return merge(values, { ingress: { controller: { service: { loadBalancerIP } } } });
}
