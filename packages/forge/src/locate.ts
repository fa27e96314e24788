import { UsageError } from '@tenantry/model';
import type { ForgeConnection } from './connection.ts';
import type { ForgeName } from './forge.ts';

export interface Remote {
  /** The forge's web root, or its origin if the root is still to be found. */
  root: string;
  /** What follows `root`, without `.git`. */
  path: string[];
  rootIsGiven: boolean;
  overHttp: boolean;
}

const SSH_ALIASES = /^(?:ssh\.(?=github\.com$)|altssh\.(?=gitlab\.com$)|www\.(?=git(?:hub|lab)\.com$))/;

/** Reads an https, ssh or scp-style clone URL. Undefined for a local path. */
export function parseRemote(repoUrl: string, forgeUrl?: string): Remote | undefined {
  const text = repoUrl.includes('://') ? repoUrl : repoUrl.replace(/^((?:[^@/]+@)?[^:/\\]{2,}):\/?/, 'ssh://$1/');
  if (!/^(https?|ssh|git|git\+ssh):\/\//i.test(text) || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  const overHttp = url.protocol.startsWith('http');
  const path = segmentsOf(url.pathname.replace(/\.git\/*$/, ''));
  if (forgeUrl === undefined) {
    const root = overHttp ? url.origin : `https://${url.hostname.toLowerCase()}`;
    const { protocol, host } = new URL(root);
    return { root: `${protocol}//${host.replace(SSH_ALIASES, '')}`, path, rootIsGiven: false, overHttp };
  }

  if (!/^https?:\/\//i.test(forgeUrl) || !URL.canParse(forgeUrl)) {
    throw new UsageError("--forge-url must be the forge's web root, such as https://git.example.com.");
  }
  const given = new URL(forgeUrl);
  const prefix = segmentsOf(given.pathname);
  // An ssh URL leaves out the sub-path.
  const repeated = overHttp && prefix.every((segment, i) => path[i] === segment);
  const root = [given.origin, ...prefix].join('/');
  return { root, path: repeated ? path.slice(prefix.length) : path, rootIsGiven: true, overHttp };
}

export function wellKnownForge({ root }: Remote): ForgeName | undefined {
  const { hostname } = new URL(root);
  if (isHostedGitHub(hostname)) return 'github';
  if (hostname === 'gitlab.com') return 'gitlab';
  return hostname === 'codeberg.org' || hostname === 'gitea.com' ? 'gitea' : undefined;
}

export type Location = Pick<ForgeConnection, 'apiUrl' | 'webUrl' | 'repository'>;

/** Undefined if the path cannot be a repository's on that forge. */
export function locate(name: ForgeName, remote: Remote): Location | undefined {
  const subPath = name === 'gitea' && !remote.rootIsGiven ? remote.path.slice(0, -2) : [];
  const path = remote.path.slice(subPath.length);
  if (name === 'gitlab' ? path.length < 2 : path.length !== 2) return undefined;
  const root = [remote.root, ...subPath].join('/');
  const repository = path.join('/');
  return { apiUrl: apiUrlOf(name, root), webUrl: `${root}/${repository}`, repository };
}

function apiUrlOf(name: ForgeName, root: string): string {
  if (name !== 'github') return `${root}/api/${name === 'gitea' ? 'v1' : 'v4'}`;
  const { hostname } = new URL(root);
  return isHostedGitHub(hostname) ? `https://api.${hostname}` : `${root}/api/v3`;
}

function isHostedGitHub(hostname: string): boolean {
  return hostname === 'github.com' || hostname.endsWith('.ghe.com');
}

function segmentsOf(path: string): string[] {
  return path.split('/').filter(Boolean);
}
