import { type Json, listAt, textAt, valueAt } from '@tenantry/model';
import type { KubeClient } from './client.ts';
import { hasStatus } from './errors.ts';
import { groupVersionPath, type Resource } from './paths.ts';

export interface Abilities {
  resource: Resource;
  /** Its objects can be read, listed and watched, unlike reviews and bindings. */
  stored: boolean;
  hasStatus: boolean;
}

/** What each resource of one group version can do right now. Empty if the version is not served. */
export async function readAbilities(client: KubeClient, apiVersion: string): Promise<Abilities[]> {
  const list = await client.transport
    .request({ method: 'GET', path: groupVersionPath(apiVersion) })
    .catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
    });
  const entries = listAt(list, 'resources');
  const names = new Set(entries.map((entry) => textAt(entry, 'name')));
  return entries.flatMap((entry) => {
    const resource = resourceListedAs(entry, apiVersion);
    if (!resource) return [];
    return {
      resource,
      stored: ['get', 'list', 'watch'].every((verb) => listAt(entry, 'verbs').includes(verb)),
      hasStatus: names.has(`${resource.plural}/status`),
    };
  });
}

/** One entry of an APIResourceList. Undefined for a subresource. */
export function resourceListedAs(entry: Json, apiVersion: string): Resource | undefined {
  const [kind, plural] = [textAt(entry, 'kind'), textAt(entry, 'name')];
  if (!kind || !plural || plural.includes('/')) return undefined;
  return { apiVersion, kind, plural, namespaced: valueAt(entry, 'namespaced') === true };
}
