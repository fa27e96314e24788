import { NAMESPACES } from '@tenantry/kube';
import { isNamespace } from '@tenantry/model';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';
import type { Pass } from './pass.ts';

/** For fewer, a dry-run of each costs less than a list of all that the cluster has. */
const FEWEST_TO_LIST = 20;
const LIST_VALID_MS = 10_000;

/** Gives a function that tells which namespaces of a new unit do not exist. These units share their lists. */
export function absentNamespacesAmong(
  { engine, signal }: Pass,
  units: readonly ResolvedUnit[],
): (unit: ResolvedUnit) => Promise<string[]> {
  const isWorthListing = units.flatMap(newNamespacesOf).length >= FEWEST_TO_LIST;
  let listing: { names: Promise<Set<string> | undefined>; until: number } | undefined;

  /** Without a list, each unit makes its dry-runs, and fails alone if it must. */
  async function list(): Promise<Set<string> | undefined> {
    const found = await engine.cluster.client.list(NAMESPACES, { metadataOnly: true, signal }).catch(() => undefined);
    return found && new Set(found.items.map(({ metadata }) => metadata.name));
  }

  return async (unit) => {
    const names = newNamespacesOf(unit);
    if (!isWorthListing || names.length === 0) return [];
    if (!listing || listing.until < Date.now()) listing = { names: list(), until: Date.now() + LIST_VALID_MS };
    const existing = await listing.names;
    return existing ? names.filter((name) => !existing.has(name)) : [];
  };
}

function newNamespacesOf({ record, manifests = [] }: ResolvedUnit): string[] {
  if (record?.inventory.length) return [];
  return manifests.filter(({ object }) => isNamespace(object)).map(({ object }) => object.metadata.name);
}
