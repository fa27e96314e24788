import type { Cluster } from '@tenantry/kube';
import {
  isJsonObject,
  type Json,
  type JsonObject,
  type KubeObject,
  TENANT_TYPE,
  type TypeRef,
  UnreachableError,
} from '@tenantry/model';
import { containerHosts, type Host, routeHosts, serviceHosts, tenantHosts } from './hosts.ts';

const SOURCES: readonly [TypeRef, (object: KubeObject) => Host[]][] = [
  [TENANT_TYPE, tenantHosts],
  [{ apiVersion: 'v1', kind: 'Pod' }, containerHosts],
  [{ apiVersion: 'v1', kind: 'Service' }, serviceHosts],
  [{ apiVersion: 'route.openshift.io/v1', kind: 'Route' }, routeHosts],
];

export interface HostInventory {
  hostvars: Record<string, JsonObject>;
  /** The hosts of each group. */
  groups: Record<string, string[]>;
}

/** The cluster's tenants, containers, services and routes as Ansible hosts. With no `namespaces`, those of all. */
export async function readHostInventory(
  { client, discovery }: Cluster,
  namespaces: readonly string[] = [],
): Promise<HostInventory> {
  const apis = await discovery.current();
  const hosts: Host[] = [];
  for (const [type, hostsOf] of SOURCES) {
    const lookup = apis.lookup(type);
    if (lookup.status === 'unknown')
      throw new UnreachableError(`the API ${type.apiVersion} does not answer, so hosts would be missing`);
    if (lookup.status === 'unserved') continue;
    const { resource } = lookup;
    for (const namespace of resource.namespaced && namespaces.length > 0 ? new Set(namespaces) : [undefined]) {
      const { items } = await client.list(resource, { namespace });
      const wanted = items.filter(
        ({ metadata }) => resource.namespaced || namespaces.length === 0 || namespaces.includes(metadata.name),
      );
      for (const object of wanted) hosts.push(...hostsOf(object));
    }
  }

  const groups = new Map<string, Set<string>>();
  for (const host of hosts) {
    for (const group of host.groups.map((name) => name.replace(/\W/g, '_')))
      groups.set(group, (groups.get(group) ?? new Set<string>()).add(host.name));
  }
  return {
    hostvars: Object.fromEntries(
      hosts.map(({ name, connection, facts }) => [name, { ...inertMap(facts), ...connection }]),
    ),
    groups: Object.fromEntries(Array.from(groups, ([name, members]) => [name, [...members]])),
  };
}

/** What an inventory script prints for `--list`. */
export function asScriptOutput({ hostvars, groups }: HostInventory): JsonObject {
  return {
    _meta: { hostvars },
    ...Object.fromEntries(Object.entries(groups).map(([name, hosts]) => [name, { hosts }])),
  };
}

/** What an inventory file holds. */
export function asInventoryFile({ hostvars, groups }: HostInventory): JsonObject {
  const children = Object.entries(groups).map(
    ([name, hosts]) => [name, { hosts: Object.fromEntries(hosts.map((host) => [host, null])) }] as const,
  );
  return { all: { hosts: hostvars, children: Object.fromEntries(children) } };
}

/** Ansible would run Jinja in an annotation, and whoever can write one must not get to run anything. */
function inert(value: Json): Json {
  if (typeof value === 'string') return /\{[{%#]|^#jinja2/.test(value) ? { __ansible_unsafe: value } : value;
  if (Array.isArray(value)) return value.map(inert);
  return isJsonObject(value) ? inertMap(value) : value;
}

function inertMap(map: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(map).map(([key, value]) => [key, value === undefined ? undefined : inert(value)]),
  );
}
