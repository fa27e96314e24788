import { type Environment, UsageError } from '@tenantry/model';
import { parseNoProxy } from './no-proxy.ts';

export interface ProxySettings {
  proxyFor(url: URL): URL | undefined;
  /** Each variable in both spellings, because curl and Go prefer different ones. */
  readonly variables: Readonly<Record<string, string>>;
}

export function readProxySettings(env: Environment): ProxySettings {
  const variables: Record<string, string> = {};
  for (const name of ['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY']) {
    const value = env[name] || env[name.toLowerCase()];
    if (value) variables[name] = variables[name.toLowerCase()] = value;
  }
  const goesDirect = parseNoProxy(variables.NO_PROXY ?? '');
  return {
    variables,
    proxyFor(url) {
      const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
      const value = variables[name];
      return value === undefined || goesDirect(url) ? undefined : parseProxyUrl(value, name);
    },
  };
}

/** The error names the setting and not its value, which can hold a password. */
export function parseProxyUrl(text: string, setting: string): URL {
  const full = text.includes('://') ? text.trim() : `http://${text.trim()}`;
  if (!/^(https?|socks5):/i.test(full) || !URL.canParse(full)) {
    throw new UsageError(`${setting} is not a proxy URL; write it as http://[user:password@]host:port`);
  }
  return new URL(full);
}
