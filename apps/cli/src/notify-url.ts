import { unescape } from 'node:querystring';
import { UsageError } from '@tenantry/model';
import { readSecret } from './secrets.ts';

/** A shorter part of a path, such as `hooks`, is an ordinary word. */
const SHORTEST_KEY = 12;

export function readNotifyUrl(env: NodeJS.ProcessEnv): URL | undefined {
  const text = readSecret(env, 'TENANTRY_NOTIFY_URL');
  if (text === undefined) return undefined;
  if (/^https?:\/\/\S+$/i.test(text) && URL.canParse(text)) return new URL(text);
  throw new UsageError("TENANTRY_NOTIFY_URL is not an http(s) address; set it to an incoming webhook's whole URL");
}

/** Whoever has the address can post, and receivers put its key in the path, the query or the login. */
export function secretsOfNotifyUrl(url: URL | undefined): string[] {
  if (!url) return [];
  const parts = [...url.pathname.split('/'), ...url.searchParams.values(), url.username];
  return [url.href, unescape(url.password), ...parts.filter(({ length }) => length >= SHORTEST_KEY)];
}
