import type { KubeObject } from '@tenantry/model';
import type { KubeClient, ListOptions, Resource } from './api/client.ts';

/** All of them, if undefined. */
export type Namespaces = readonly string[] | undefined;

/** What to list or watch, one at a time. Undefined stands for the whole cluster. */
export function scopesOf({ namespaced }: Resource, namespaces: Namespaces): readonly (string | undefined)[] {
  return (namespaced ? namespaces : undefined) ?? [undefined];
}

/** Namespaces do not limit a cluster-scoped kind. */
export function isWithin(namespaces: Namespaces, { namespace }: { namespace?: string }): boolean {
  return !namespaces || !namespace || namespaces.includes(namespace);
}

/** Needs no rights outside these namespaces. */
export async function listWithin(
  client: KubeClient,
  resource: Resource,
  namespaces: Namespaces,
  options: ListOptions,
): Promise<KubeObject[]> {
  const lists = scopesOf(resource, namespaces).map((namespace) => client.list(resource, { ...options, namespace }));
  return (await Promise.all(lists)).flatMap(({ items }) => items);
}
