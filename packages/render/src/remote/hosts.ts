import type { ChartReference } from '@tenantry/model';

/** What logins and the rule for previews go by: the name, and the port unless that is 443. */
export function hostOf(url: URL): string {
  const port = url.port || (url.protocol === 'http:' ? '80' : '443');
  return port === '443' ? url.hostname : `${url.hostname}:${port}`;
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
}

export function isSecure(url: URL): boolean {
  return url.protocol === 'https:' || isLoopback(url);
}

/** Docker Hub goes by several names, and answers on one. */
export function servingHost(host: string): string {
  return /^(?:index\.)?docker\.io$/.test(host) ? 'registry-1.docker.io' : host;
}

/** Where the repository answers. The path ends in a slash. */
export function urlOf({ repo }: ChartReference): URL {
  const url = new URL(`${repo.replace(/^oci:/, 'https:')}/`);
  if (repo.startsWith('oci:')) url.host = servingHost(url.host);
  return url;
}

export function matchesHost(pattern: string, host: string): boolean {
  return pattern.startsWith('*') ? host.endsWith(pattern.slice(1)) : servingHost(pattern) === host;
}
