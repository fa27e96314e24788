import { isOfHost } from '@tenantry/git';
import type { Catalog, TeamSource } from '@tenantry/model';
import type { Checkout, SourceFetcher, WantedSource } from './checkouts.ts';
import type { Snapshot } from './snapshot.ts';

const NEEDS_LOGIN = 'it is new, and could not be read without a login, so it is fetched only after the merge';

/** Reads a change to `base`. Anyone may have written it, so it does not get to choose what a login reads. */
export async function readUnmerged(
  base: Snapshot,
  read: (path: string, fetcher: SourceFetcher | undefined) => Promise<Snapshot>,
): Promise<Snapshot> {
  const readIn = (path: string, merged: Catalog): Promise<Snapshot> =>
    read(path, base.fetcher && withLoginsOf(merged, base.fetcher));
  return {
    ...(await readIn(base.path, base.catalog)),
    catalogIn: async (path) => (await readIn(path, await base.catalogIn(path))).catalog,
  };
}

function withLoginsOf({ sources }: Catalog, fetcher: SourceFetcher): SourceFetcher {
  const accessOf = ({ repo, team, secretName }: TeamSource): string =>
    JSON.stringify([repo, secretName && [team, secretName]]);
  const inUse = new Set(Array.from(sources.values(), accessOf));
  async function fetch(wanted: WantedSource): Promise<Checkout> {
    const hasLogin = wanted.secretName !== undefined || isOfHost(fetcher.platform, wanted.repo);
    if (!hasLogin || inUse.has(accessOf(wanted))) return fetcher.fetch(wanted);
    const checkout = await fetcher.fetch({ ...wanted, secretName: undefined, isAnonymous: true });
    return checkout.tree ? checkout : { remark: checkout.remark ?? NEEDS_LOGIN };
  }
  return { ...fetcher, fetch };
}
