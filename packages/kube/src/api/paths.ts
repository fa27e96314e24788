import { ApiError } from './errors.ts';

export interface Resource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
}

export interface Target {
  resource: Resource;
  namespace?: string;
  name: string;
  subresource?: string;
}

export function groupVersionPath(apiVersion: string): string {
  const parts = apiVersion.split('/').map((part) => segment('apiVersion', part));
  return `${parts.length === 1 ? '/api' : '/apis'}/${parts.join('/')}`;
}

/** Without a namespace, the path covers all of them. */
export function collectionPath(resource: Resource, namespace: string | undefined): string {
  const scope =
    resource.namespaced && namespace !== undefined ? `/namespaces/${segment('metadata.namespace', namespace)}` : '';
  return `${groupVersionPath(resource.apiVersion)}${scope}/${segment('resource', resource.plural)}`;
}

export function objectPath({ resource, namespace = '', name, subresource }: Target): string {
  const path = `${collectionPath(resource, namespace)}/${segment('metadata.name', name)}`;
  return subresource === undefined ? path : `${path}/${segment('subresource', subresource)}`;
}

export function withQuery(path: string, query: Record<string, string | undefined>): string {
  const pairs = Object.entries(query).flatMap(([key, value]) => (value ? `${key}=${encodeURIComponent(value)}` : []));
  return pairs.length > 0 ? `${path}?${pairs.join('&')}` : path;
}

/** The server decodes a path before it routes it, so encoding alone would let `a/status` address something else. */
function segment(field: string, value: string): string {
  if (!/^\.{0,2}$|[/%]|\p{Surrogate}/u.test(value)) return encodeURIComponent(value);
  const message = `${JSON.stringify(value)} is not valid: it may not be empty, "." or "..", or hold "/" or "%"`;
  throw new ApiError(422, 'Invalid', `${field} ${message}`, [{ reason: 'FieldValueInvalid', message, field }]);
}
