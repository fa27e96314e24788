import { UsageError } from '@tenantry/model';
import type { Network } from '@tenantry/net';
import { Allowance } from './allowance.ts';
import type { ForgeConnection, ForgeCredentials } from './connection.ts';
import type { Forge, ForgeName } from './forge.ts';
import { locate, parseRemote, wellKnownForge } from './locate.ts';
import { createPoliteFetch } from './polite-fetch.ts';
import { probeForge } from './probe.ts';

export interface OpenForgeOptions {
  name?: ForgeName | undefined;
  repoUrl: string;
  /** The forge's web root, where the clone URL does not tell it. */
  forgeUrl?: string | undefined;
  credentials: ForgeCredentials;
  network: Pick<Network, 'fetch'>;
  signal?: AbortSignal | undefined;
  /** For a team's own repository: whose credentials these are. */
  forTeam?: 'platform' | 'own';
}

/** There may be hundreds of these, on hosts that anyone runs. */
const LIMITS_OF_TEAM = { largestBytes: 8 * 1024 * 1024, cacheBytes: 1024 * 1024 };

const CLIENTS: Record<ForgeName, () => Promise<(connection: ForgeConnection) => Forge>> = {
  gitea: async () => (await import('./gitea/gitea.ts')).createGitea,
  github: async () => (await import('./github/github.ts')).createGitHub,
  gitlab: async () => (await import('./gitlab/gitlab.ts')).createGitLab,
};

/** Undefined for a local path, or if no name is given and the host does not show which forge it is. */
export async function openForge(options: OpenForgeOptions): Promise<(Forge & { name: ForgeName }) | undefined> {
  const { credentials, network, signal } = options;
  const remote = parseRemote(options.repoUrl, options.forgeUrl);
  if (!remote) return undefined;
  let name = options.name ?? wellKnownForge(remote);
  if (!name && (remote.overHttp || remote.rootIsGiven)) name = await probeForge(remote, network, signal);
  if (!name) return undefined;

  const location = locate(name, remote);
  if (!location) {
    throw new UsageError(`"${remote.path.join('/')}" is not a repository on ${name}. Check --repo and --forge-url.`);
  }
  // The error about a bad header would quote it.
  if ('token' in credentials && !/^[!-~]+$/.test(credentials.token)) {
    throw new UsageError('The forge token is empty, or holds a space or another character that no token has.');
  }
  const allowance = options.forTeam && new Allowance(options.forTeam === 'platform');
  const fetch = createPoliteFetch({
    ...(allowance && { ...LIMITS_OF_TEAM, allowance }),
    network,
    signal,
    apiUrl: location.apiUrl,
    writeGapMs: name === 'github' ? 1000 : 0,
  });
  const forge = (await CLIENTS[name]())({ ...location, credentials, fetch });
  return { ...(allowance?.watching(forge) ?? forge), name };
}
