import { type Cluster, hasStatus, NAMESPACES } from '@tenantry/kube';
import { isNamespace } from '@tenantry/model';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';

/** For fewer, a dry-run of each costs less than a list of all that the cluster has. */
const FEWEST_TO_LIST = 20;

/** Gives a function that tells which namespaces of a new unit do not exist. One list serves all these units. */
export function absentNamespacesAmong(
  { client }: Cluster,
  units: readonly ResolvedUnit[],
): (unit: ResolvedUnit) => Promise<string[]> {
  const isWorthListing = units.flatMap(newNamespacesOf).length >= FEWEST_TO_LIST;
  let listing: Promise<Set<string> | undefined> | undefined;

  async function list(): Promise<Set<string> | undefined> {
    try {
      const { items } = await client.list(NAMESPACES, { metadataOnly: true });
      return new Set(items.map(({ metadata }) => metadata.name));
    } catch (error) {
      if (hasStatus(error, 403)) return undefined;
      throw error;
    }
  }

  return async (unit) => {
    const names = newNamespacesOf(unit);
    const existing = isWorthListing && names.length > 0 && (await (listing ??= list()));
    return existing ? names.filter((name) => !existing.has(name)) : [];
  };
}

function newNamespacesOf({ record, manifests = [] }: ResolvedUnit): string[] {
  if (record?.inventory.length) return [];
  return manifests.filter(({ object }) => isNamespace(object)).map(({ object }) => object.metadata.name);
}
