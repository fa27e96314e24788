import { UnreachableError } from '@tenantry/model';
import { describeNetworkError, type Network } from '@tenantry/net';
import { FORGE_NAMES, type ForgeName } from './forge.ts';
import { locate, type Remote } from './locate.ts';

const DEADLINE_MS = 15_000;

/** What each forge shows without credentials, even where it wants a login for everything. */
const SIGNS: Record<
  ForgeName,
  { route: string; matches: (response: Pick<Response, 'ok' | 'headers'>, body: string) => boolean }
> = {
  gitea: {
    route: '/version',
    matches: ({ ok }, body) => (ok ? /^\{\s*"version"\s*:/.test(body) : body.includes('Only signed in user')),
  },
  github: { route: '/meta', matches: ({ headers }) => headers.has('x-github-enterprise-version') },
  gitlab: {
    route: '/version',
    matches: ({ headers }, body) => headers.has('x-gitlab-meta') || /^\{"message":"401 Unauthorized"\}/.test(body),
  },
};

/** Asks the remote's own host which forge it is. A host that is down is an error, not a host without a forge. */
export async function probeForge(
  remote: Remote,
  network: Pick<Network, 'fetch'>,
  signal?: AbortSignal,
): Promise<ForgeName | undefined> {
  for (const name of FORGE_NAMES) {
    const location = locate(name, remote);
    if (!location) continue;
    try {
      const response = await network.fetch(location.apiUrl + SIGNS[name].route, {
        redirect: 'manual',
        signal: AbortSignal.any([AbortSignal.timeout(DEADLINE_MS), ...(signal ? [signal] : [])]),
      });
      if (SIGNS[name].matches(response, await beginningOf(response))) return name;
      if (response.status > 501) throw new Error(`it answered ${response.status}`);
    } catch (error) {
      signal?.throwIfAborted();
      throw new UnreachableError(`Cannot tell which forge ${remote.root} is: ${describeNetworkError(error)}`);
    }
  }
  return undefined;
}

async function beginningOf(response: Awaited<ReturnType<Network['fetch']>>): Promise<string> {
  let text = '';
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    text += Buffer.from(chunk).toString();
    if (text.length > 1024) break;
  }
  return text;
}
