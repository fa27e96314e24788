import type { CatalogReader } from '@tenantry/catalog';
import type { Repository } from '@tenantry/git';
import type { Catalog, Tree } from '@tenantry/model';
import { confirmedByTrailer } from './trailer.ts';

/** One revision of a repository, read for one instance. */
export interface Snapshot {
  tree: Tree;
  catalog: Catalog;
  /** The directory that holds `tenantry.yaml`. */
  path: string;
  /** Of these units, the ones whose part in a mass removal someone has confirmed. */
  confirmed(units: readonly string[]): Promise<readonly string[]>;
}

export interface CommitSource {
  repository: Repository;
  reader: CatalogReader;
  commit: string;
  path?: string;
}

export async function snapshotOf({ repository, reader, commit, path = '.' }: CommitSource): Promise<Snapshot> {
  const tree = await repository.tree(commit);
  const catalog = await reader.read(tree, path);
  const catalogAt = async (oid: string): Promise<Catalog> => reader.read(await repository.tree(oid), path);
  return { tree, catalog, path, confirmed: confirmedByTrailer(repository, catalog, catalogAt) };
}

/** `--confirm-prune`: whatever this revision removes is confirmed. */
export function withAllConfirmed(snapshot: Snapshot): Snapshot {
  return { ...snapshot, confirmed: (units) => Promise.resolve(units) };
}
