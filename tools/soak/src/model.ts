/** What a commit says. This file works out what that means without any of Tenantry's code. */
export interface Platform {
  /** The URL of the team's own repository. */
  teamRepository: string;
  hasEdge: boolean;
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
/** The instance of a second cluster. Each rollout reaches it after the first. */
export const EDGE = 'edge';
export const TENANT_PREFIX = 'team-';
/** The tenant that has a repository of its own. No commit removes it. */
export const TEAM = `${TENANT_PREFIX}shop`;
export const BAIT_PREFIX = 'bait-';
/** A bait of two units, which each round sends through a canary and a soak. */
export const ROLLOUT = { bait: 'rollout', canary: 'wave-first', other: 'wave-second', soakSeconds: 2 };

const TENANT_API = 'miscscripts.pnnl.gov/v1beta1';
const TEAM_TENANT = { flavor: 'small' };

export function filesOf(platform: Platform): Record<string, string> {
  const files: Record<string, object> = {
    'tenantry.yaml': {
      name: INSTANCE,
      prune: { grace: '0s', confirmAbove: 1000 },
      rollout: { waves: [{ selector: { canary: 'yes' } }], soak: `${ROLLOUT.soakSeconds}s` },
    },
    'source.json': {
      apiVersion: 'tenantry.dev/v1alpha1',
      kind: 'Source',
      metadata: { name: 'app', namespace: TEAM },
      spec: { repo: platform.teamRepository },
    },
  };
  for (const [name, pods] of Object.entries(platform.flavors)) {
    const spec = { quota: { pods } };
    files[`flavors/${name}.json`] = { apiVersion: TENANT_API, kind: 'TenantNamespaceFlavor', metadata: { name }, spec };
  }
  for (const [name, { flavor, pods }] of Object.entries(tenantsOf(platform))) {
    const spec = { flavorRef: { name: flavor }, ...(pods && { quota: { pods } }) };
    files[`tenants/${name}.json`] = { apiVersion: TENANT_API, kind: 'TenantNamespace', metadata: { name }, spec };
  }
  for (const [name, { directory, value }] of mapsOf(platform)) {
    const metadata = { name, namespace: 'default', ...(name === ROLLOUT.canary && { labels: { canary: 'yes' } }) };
    files[`${directory}/${name}.json`] = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { value } };
  }
  if (platform.hasEdge) {
    const [metadata, value] = [{ name: EDGE, namespace: 'default' }, String(platform.baits[ROLLOUT.bait])];
    files[`${EDGE}/tenantry.yaml`] = { name: EDGE, rollout: { after: [INSTANCE] } };
    files[`${EDGE}/map.json`] = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { value } };
  }
  return Object.fromEntries(Object.entries(files).map(([path, content]) => [path, JSON.stringify(content)]));
}

/** By unit id. */
export function unitsOf(platform: Platform): Record<string, Objects> {
  const units: Record<string, Objects> = { [`source/${TEAM}/app`]: {} };
  for (const [name, { flavor, pods }] of Object.entries(tenantsOf(platform))) {
    units[`tenant/${name}`] = {
      [`Namespace//${name}`]: '',
      [`Namespace//${name}-admin`]: '',
      [`ResourceQuota/${name}/${name}`]: String(pods ?? platform.flavors[flavor]),
      [`LimitRange/${name}/${name}`]: '',
      [`NetworkPolicy/${name}/default`]: '',
      [`ServiceAccount/${name}/ci`]: '',
      [`RoleBinding/${name}/ci-admin`]: '',
      [`RoleBinding/${name}/rbac-admin-group`]: '',
      ...(name === TEAM && {
        [`ServiceAccount/${name}-admin/tenantry-team`]: '',
        [`Role/${name}/tenantry-team`]: '',
        [`RoleBinding/${name}/tenantry-team`]: '',
      }),
    };
  }
  for (const [name, { directory, value }] of mapsOf(platform))
    (units[`manifests/${directory}`] ??= {})[`ConfigMap/default/${name}`] = value;
  return units;
}

export function tenantsOf({ tenants }: Platform): Platform['tenants'] {
  return { ...tenants, [TEAM]: TEAM_TENANT };
}

export function objectsOf(units: Record<string, Objects>): Objects {
  return Object.fromEntries(Object.values(units).flatMap((objects) => Object.entries(objects)));
}

export function teamFilesOf(version: number): Record<string, string> {
  return Object.fromEntries(
    teamMapsOf(version).map((name) => [
      `${name}/map.json`,
      JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { value: String(version) } }),
    ]),
  );
}

export function teamUnitsOf(version: number): Record<string, Objects> {
  return Object.fromEntries(
    teamMapsOf(version).map((name) => [
      `manifests/@${TEAM}/app/${name}`,
      { [`ConfigMap/${TEAM}/${name}`]: String(version) },
    ]),
  );
}

function teamMapsOf(version: number): string[] {
  return ['current', `version-${version}`];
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
