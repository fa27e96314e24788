/** What a commit says. This file works out what that means without any of Tenantry's code. */
export interface Platform {
  /** The pods that each allows. */
  flavors: Record<string, number>;
  tenants: Record<string, { flavor: string; pods?: number }>;
  maps: Record<string, { directory: string; value: string }>;
  /** Each is a unit that one fault changes to bring on a write. Nothing else touches it. */
  baits: Record<string, number>;
}

/** Objects by `Kind/namespace/name`, each with the one value that commits vary, if it has one. */
export type Objects = Record<string, string>;

export const INSTANCE = 'soak';
export const TENANT_PREFIX = 'team-';
export const BAIT_PREFIX = 'bait-';
/** A bait of two units, which each round sends through a canary and a soak. */
export const ROLLOUT = { bait: 'rollout', canary: 'wave-first', other: 'wave-second', soakSeconds: 2 };

const TENANT_API = 'miscscripts.pnnl.gov/v1beta1';

export function filesOf(platform: Platform): Record<string, string> {
  const files: Record<string, object> = {
    'tenantry.yaml': {
      name: INSTANCE,
      prune: { grace: '0s', confirmAbove: 1000 },
      rollout: { waves: [{ selector: { canary: 'yes' } }], soak: `${ROLLOUT.soakSeconds}s` },
    },
  };
  for (const [name, pods] of Object.entries(platform.flavors)) {
    const spec = { quota: { pods } };
    files[`flavors/${name}.json`] = { apiVersion: TENANT_API, kind: 'TenantNamespaceFlavor', metadata: { name }, spec };
  }
  for (const [name, { flavor, pods }] of Object.entries(platform.tenants)) {
    const spec = { flavorRef: { name: flavor }, ...(pods && { quota: { pods } }) };
    files[`tenants/${name}.json`] = { apiVersion: TENANT_API, kind: 'TenantNamespace', metadata: { name }, spec };
  }
  for (const [name, { directory, value }] of mapsOf(platform)) {
    const metadata = { name, namespace: 'default', ...(name === ROLLOUT.canary && { labels: { canary: 'yes' } }) };
    files[`${directory}/${name}.json`] = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { value } };
  }
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [path, JSON.stringify(content)]));
}

/** By unit id. */
export function unitsOf(platform: Platform): Record<string, Objects> {
  const units: Record<string, Objects> = {};
  for (const [name, { flavor, pods }] of Object.entries(platform.tenants)) {
    units[`tenant/${name}`] = {
      [`Namespace//${name}`]: '',
      [`Namespace//${name}-admin`]: '',
      [`ResourceQuota/${name}/${name}`]: String(pods ?? platform.flavors[flavor]),
      [`LimitRange/${name}/${name}`]: '',
      [`NetworkPolicy/${name}/default`]: '',
      [`ServiceAccount/${name}/ci`]: '',
      [`RoleBinding/${name}/ci-admin`]: '',
      [`RoleBinding/${name}/rbac-admin-group`]: '',
    };
  }
  for (const [name, { directory, value }] of mapsOf(platform))
    (units[`manifests/${directory}`] ??= {})[`ConfigMap/default/${name}`] = value;
  return units;
}

export function objectsOf(platform: Platform): Objects {
  return Object.fromEntries(Object.values(unitsOf(platform)).flatMap((objects) => Object.entries(objects)));
}

/** A new value of a bait updates one object, creates a second and removes a third. */
function mapsOf({ maps, baits }: Platform): [string, Platform['maps'][string]][] {
  const ofBaits = Object.entries(baits).flatMap(([bait, value]): [string, Platform['maps'][string]][] => {
    if (bait === ROLLOUT.bait)
      return [ROLLOUT.canary, ROLLOUT.other].map((name) => [name, { directory: name, value: String(value) }]);
    const map = { directory: `baits/${bait}`, value: String(value) };
    return [BAIT_PREFIX + bait, `${BAIT_PREFIX}${bait}-${value}`].map((name) => [name, map]);
  });
  return [...Object.entries(maps), ...ofBaits];
}
