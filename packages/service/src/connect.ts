import { type Forge, type ForgeCredentials, type ForgeName, openForge } from '@tenantry/forge';
import type { Author, Committer } from '@tenantry/git';
import { UsageError } from '@tenantry/model';
import type { CloneOptions } from './clone.ts';
import type { ServiceContext } from './context.ts';

/** The user's settings for reaching the repository and its forge. */
export interface Access {
  forge?: ForgeName;
  forgeUrl?: string;
  credentials: ForgeCredentials | undefined;
  gitToken: string | undefined;
  gitAuthor?: Author;
  signingKey?: string;
}

export interface Remote {
  /** Undefined without credentials, or when the repository is on no forge. */
  forge: (Forge & { name: ForgeName }) | undefined;
  fetchToken: CloneOptions['token'];
  pushToken: CloneOptions['token'];
  committer: Committer;
}

export async function connect(
  { network }: Pick<ServiceContext, 'network'>,
  repoUrl: string,
  access: Access,
  signal?: AbortSignal,
): Promise<Remote> {
  const { forge: name, forgeUrl, credentials, gitToken } = access;
  if (!credentials)
    return { forge: undefined, fetchToken: gitToken, pushToken: gitToken, committer: committerOf(access) };
  const forge = await openForge({ name, repoUrl, forgeUrl, credentials, network, signal });
  const pushToken = 'token' in credentials ? credentials.token : forge && (() => forge.gitToken());
  if (!pushToken)
    throw new UsageError('a GitHub App is set, but the repository is not on GitHub; see --forge and --forge-url');
  return { forge, fetchToken: gitToken ?? pushToken, pushToken, committer: committerOf(access, forge) };
}

/** By default the forge's account that we act as, which push rules expect. An outage of its API holds up no push. */
export function committerOf(
  { gitAuthor, signingKey }: Pick<Access, 'gitAuthor' | 'signingKey'>,
  forge?: Forge,
): Committer {
  let author = gitAuthor;
  return { signingKey, author: async () => (author ??= await forge?.account().catch(() => undefined)) };
}
