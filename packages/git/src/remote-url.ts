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
