import { type ForgeName, openForge } from '@tenantry/forge';
import { isOfHost, type Repository } from '@tenantry/git';
import type { TeamSource } from '@tenantry/model';
import type { Checkout } from '@tenantry/pipeline';
import type { SourceForge } from '@tenantry/pulls';
import { committerOf, openClone, type ServiceContext } from '@tenantry/service';
import type { WatcherOptions } from './options.ts';

/** The forge of a team's own repository, or why it has none. `platformForge` is the kind of the platform's, if known. */
export function teamForges(
  service: ServiceContext,
  options: WatcherOptions,
  platformForge: ForgeName | undefined,
): (source: TeamSource, checkout: Checkout, signal: AbortSignal) => Promise<SourceForge | string> {
  return async ({ repo }, { token }, signal) => {
    const isOurHost = isOfHost(options.repo, repo);
    const credentials = token === undefined ? (isOurHost ? options.credentials : undefined) : { token };
    if (!credentials) {
      return isOurHost
        ? 'there is no forge token'
        : "it is not on the platform's host, and its Source has no secretRef with a token";
    }
    const known = isOurHost && { name: platformForge ?? options.forge, forgeUrl: options.forgeUrl };
    const forTeam = token === undefined ? 'platform' : 'own';
    const forge = await openForge({ ...known, repoUrl: repo, credentials, forTeam, network: service.network, signal });
    if (!forge) return 'it is on no known forge';

    // Not signed: `--verify` may trust Tenantry's key, and a team chooses what its reverts hold.
    const committer = committerOf({ gitAuthor: options.gitAuthor }, forge);
    const clone = { purpose: 'revert', url: repo, token: () => forge.gitToken(), committer, forTeam } as const;
    let opened: Promise<Repository> | undefined;
    const pushClone = (): Promise<Repository> =>
      (opened ??= openClone(service, clone).catch((error: unknown) => {
        opened = undefined;
        throw error;
      }));
    return { forge, pushClone };
  };
}
