import type { Fetched } from '@tenantry/catalog';
import { isOfHost, type Repository } from '@tenantry/git';
import { type Catalog, digestOf, memoized, type TeamSource } from '@tenantry/model';

/** A team's own repository at one commit. Its tree has that repository's own paths. */
export interface Checkout extends Fetched {
  repository?: Repository | undefined;
  /** The one that is followed. Undefined for a tag or a commit. */
  branch?: string | undefined;
  /** The password of its `secretRef`. */
  token?: string | undefined;
}

export interface WantedSource extends TeamSource {
  /** Keeps Tenantry's own login from it. */
  isAnonymous?: true;
}

/** How a command or a service gets the teams' own repositories. */
export interface SourceFetcher {
  /** The URL of the platform's repository, if it has one. */
  platform: string | undefined;
  /** Never rejects. */
  fetch: (source: WantedSource) => Promise<Checkout>;
  /** Waits for an answer of a team's host. A service gives up soon, and has another pass once the answer is there. */
  promptly: <T>(work: Promise<T>) => Promise<T | undefined>;
}

/** Sources with equal keys have the same checkout. Each instance has Secrets of its own. */
export function fetchKeyOf(source: WantedSource, instance = ''): string {
  const { repo, branch, tag, commit, team, secretName, isAnonymous } = source;
  return JSON.stringify([repo, branch, tag, commit, isAnonymous, secretName && [instance, team, secretName]]);
}

/**
 * For another revision than the one in force, such as a pull request's. What the two share stays at the same commit.
 * Anyone may have written it, so it gets to choose neither a new host nor where a Secret is sent.
 */
export function fetcherBeside(
  fetcher: SourceFetcher | undefined,
  { sources }: Catalog,
  checkouts: ReadonlyMap<string, Checkout>,
): SourceFetcher | undefined {
  if (!fetcher) return undefined;
  async function fetch(wanted: WantedSource): Promise<Checkout> {
    const same = sources.get(wanted.home);
    const known = same && fetchKeyOf(same) === fetchKeyOf(wanted) && checkouts.get(same.home);
    if (known) return known;
    const { repo, team, secretName } = wanted;
    const vouching = [...sources.values()].filter(
      (source) => secretName === undefined || (source.team === team && source.secretName === secretName),
    );
    if (!fetcher || ![fetcher.platform, ...vouching.map((source) => source.repo)].some((url) => isOfHost(url, repo))) {
      const news = secretName === undefined ? 'its host is new' : 'its Secret is new to this host';
      return { remark: `${news}, so it is fetched only after the merge` };
    }
    const { fault, ...checkout } = await fetcher.fetch(wanted);
    // The Secret of a new tenant cannot be there before the merge.
    if (secretName !== undefined && !checkout.tree) return { remark: fault ?? checkout.remark };
    return { ...checkout, fault };
  }
  return { ...fetcher, fetch };
}

/** Changes with every commit of a team's own repository. Undefined without any. */
export const teamCommitsOf = memoized(({ sources }: Catalog): string | undefined =>
  sources.size > 0 ? digestOf(Array.from(sources, ([home, { tree }]) => [home, tree?.revision ?? ''])) : undefined,
);
