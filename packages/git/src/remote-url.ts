import { resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { UsageError } from '@tenantry/model';

export interface RemoteUrl {
  readonly transport: 'http' | 'system';
  /** Holds no secret, so it can be shown. */
  readonly address: string;
  readonly username?: string;
  readonly password?: string;
}

const SCHEME = /^([a-z][a-z0-9+.-]*):\/\//i;
const SCP_STYLE = /^[^/:]+:/;
const HOST_AND_PATH =
  /^(?:[a-z][a-z0-9+.-]*:\/\/(?:[^/]*@)?(\[.*?\]|[^/:]*)(?::\d*)?|(?:[^/]*@)?(\[.*?\]|[^/:]*):)\/*(.*)$/i;

/** As git decides: a colon before any slash makes it a URL, and anything else is a path. */
export function isRemoteUrl(text: string): boolean {
  return SCP_STYLE.test(text);
}

/** No error repeats the text, which can hold a password. */
export function parseRemoteUrl(text: string): RemoteUrl {
  if (text === '' || /\p{Cc}/u.test(text)) throw invalid('is empty or holds a control character');
  if (!isRemoteUrl(text)) return { transport: 'system', address: resolve(text) };

  const scheme = SCHEME.exec(text)?.[1]?.toLowerCase();
  if (scheme === 'http' || scheme === 'https') return parseHttpUrl(text);
  if (scheme === 'file') return { transport: 'system', address: text };
  if ((scheme !== undefined && scheme !== 'ssh') || /^[^/:[]+::|^https?:|\s.*:\/\//i.test(text)) {
    throw invalid('must be https://, http://, ssh://, user@host:path, file:// or a path');
  }
  const target = unescape(text.replace(SCHEME, ''));
  if (/^([^/]*@)?\[?-/.test(target)) throw invalid('has a user or host that starts with "-"');
  if (/^[^/@]*:[^/]*@/.test(target)) throw invalid('holds a password, which SSH cannot use; use a key');
  return { transport: 'system', address: text };
}

function parseHttpUrl(text: string): RemoteUrl {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // An unescaped "/" in a password makes the start of it look like the host.
  if (!url || url.pathname.includes('@') || url.search || url.hash) {
    throw invalid('is malformed; write it as https://host/path, and percent-encode any user name and password');
  }
  return {
    transport: 'http',
    address: url.origin + url.pathname.replace(/\/+$/, ''),
    username: unescape(url.username) || undefined,
    password: unescape(url.password) || undefined,
  };
}

function invalid(problem: string): UsageError {
  return new UsageError(`the repository URL ${problem}`);
}

/** The host and path of a URL, in lower case and without `.git`. Undefined for one on this machine. */
function partsOf(text: string | undefined): { url: URL; path: string } | undefined {
  if (text === undefined || !isRemoteUrl(text)) return undefined;
  const full = SCHEME.test(text) ? text : `ssh://${text.replace(/:\/*(?![^[]*\])/, '/')}`;
  const url = URL.canParse(full.toLowerCase()) ? new URL(full.toLowerCase()) : undefined;
  return url?.hostname ? { url, path: url.pathname.replace(/(\.git)?\/*$/, '') } : undefined;
}

/**
 * Whether what is meant for the server of `home` may go to that of `other`. Another port may be someone else's, and so
 * may plain HTTP. A forge is often reached by both SSH and HTTPS, so each stands for the other at its usual port.
 */
export function isOfHost(home: string | undefined, other: string): boolean {
  const [known, wanted] = [partsOf(home)?.url, partsOf(other)?.url];
  if (!known || known.hostname !== wanted?.hostname) return false;
  const portOf = ({ protocol, port }: URL): string => (protocol === 'ssh:' && port === '22' ? '' : port);
  if (known.protocol === wanted.protocol) return portOf(known) === portOf(wanted);
  return wanted.protocol !== 'http:' && portOf(wanted) === '';
}

/** Whether a forge would call this repository `owner/name`. */
export function isNamedBy(url: string, name: string): boolean {
  return partsOf(url)?.path.endsWith(`/${name.toLowerCase()}`) === true;
}

/** `git.example.org/payments/shop`, whatever the protocol, port and login. Instances store it, so it must not change. */
export function repositoryNameOf(url: string): string {
  const [, host, scpHost, path = url] = HOST_AND_PATH.exec(url) ?? [];
  return `${host ?? scpHost ?? ''}/${path.replace(/(\.git)?\/*([?#].*)?$/, '')}`.toLowerCase();
}
