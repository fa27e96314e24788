import { UsageError } from '@tenantry/model';
import type { Network } from '@tenantry/net';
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
}

const CLIENTS: Record<ForgeName, () => Promise<(connection: ForgeConnection) => Forge>> = {
  gitea: async () => (await import('./gitea/gitea.ts')).createGitea,
  github: async () => (await import('./github/github.ts')).createGitHub,
  gitlab: async () => (await import('./gitlab/gitlab.ts')).createGitLab,
};

/** Undefined for a local path, or if no name is given and the host does not show which forge it is. */
export async function openForge(options: OpenForgeOptions): Promise<Forge | undefined> {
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
  const fetch = createPoliteFetch({
    network,
    signal,
    apiUrl: location.apiUrl,
    writeGapMs: name === 'github' ? 1000 : 0,
  });
  return (await CLIENTS[name]())({ ...location, credentials, fetch });
}
