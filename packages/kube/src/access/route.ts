export const DISCOVERY = /^\/(?:version|openapi\/[\w./-]+|api(?:\/\w+)?|apis(?:\/[\w.-]+){0,2})(?:\?|$)/;

export interface Route {
  apiVersion: string;
  plural: string;
  namespace?: string;
  name?: string;
  dryRun: boolean;
}

/** The object or collection that a path addresses. Nothing for subresources, watches and all other paths. */
export function routeOf(pathWithQuery: string): Route | undefined {
  const { pathname, searchParams } = new URL(`https://cluster${pathWithQuery}`);
  if (!['false', '0'].includes(searchParams.get('watch')?.toLowerCase() ?? 'false')) return undefined;
  const [root, ...parts] = segmentsOf(pathname);
  if (root !== 'api' && root !== 'apis') return undefined;
  const apiVersion = parts.splice(0, root === 'api' ? 1 : 2).join('/');
  // A Namespace's own subresources come out as unknown plurals, such as `status`.
  const namespace = parts[0] === 'namespaces' && parts.length > 2 ? parts.splice(0, 2)[1] : undefined;
  const [plural, name, subresource] = parts;
  if (plural === undefined || subresource !== undefined) return undefined;
  return { apiVersion, plural, namespace, name, dryRun: searchParams.has('dryRun') };
}

function segmentsOf(pathname: string): string[] {
  try {
    return decodeURIComponent(pathname).split('/').filter(Boolean);
  } catch {
    return [];
  }
}
