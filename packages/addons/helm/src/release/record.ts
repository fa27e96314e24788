import { gunzipSync } from 'node:zlib';
import { type KubeClient, SECRETS } from '@tenantry/kube';
import {
  compareText,
  isJsonObject,
  type Json,
  type JsonObject,
  type KubeObject,
  listAt,
  mapAt,
  parseJson,
  readYaml,
  textAt,
  valueAt,
} from '@tenantry/model';

const LARGEST_RELEASE_BYTES = 64 * 1024 * 1024;

/** One revision of a release, as Helm stores it in a Secret. */
export interface ReleaseRecord {
  name: string;
  namespace: string;
  revision: number;
  /** Such as `deployed`, `failed` or `pending-upgrade`. */
  status: string;
  /** The content of `Chart.yaml`. */
  metadata: JsonObject;
  /** The content of `values.yaml`. */
  defaults: JsonObject;
  /** The values that were handed to Helm. They can hold secrets. */
  config: JsonObject;
  /** YAML documents; see `objectsIn`. They can hold secrets. */
  manifest: string;
  /** The YAML of each hook. */
  hooks: string[];
  /** The whole record, for what the fields above leave out. */
  content: JsonObject;
  secret: KubeObject;
}

export interface ReleaseFilter {
  /** All namespaces if absent. */
  namespace?: string;
  name?: string;
}

/** The latest revision of each release, whatever its status. */
export async function readReleases(client: KubeClient, filter: ReleaseFilter = {}): Promise<ReleaseRecord[]> {
  const latest = new Map<string, ReleaseRecord>();
  for (const secret of (await listRevisions(client, filter)).toReversed()) {
    const key = `${secret.metadata.namespace ?? ''}/${secret.metadata.labels?.name ?? ''}`;
    const record = latest.has(key) ? undefined : decodeRelease(secret);
    if (record) latest.set(key, record);
  }
  return [...latest].sort(([left], [right]) => compareText(left, right)).map(([, record]) => record);
}

/** The Secret of each revision, oldest first. */
export async function listRevisions(client: KubeClient, { namespace, name }: ReleaseFilter): Promise<KubeObject[]> {
  const labelSelector = name === undefined ? 'owner=helm' : `owner=helm,name=${name}`;
  const { items } = await client.list(SECRETS, { namespace, labelSelector });
  return items.filter((secret) => revisionOf(secret) > 0).sort((left, right) => revisionOf(left) - revisionOf(right));
}

export function revisionOf({ metadata }: KubeObject): number {
  return Number(metadata.labels?.version);
}

/** Undefined for a Secret that only looks like a release. */
export function decodeRelease(secret: KubeObject): ReleaseRecord | undefined {
  const content = unpack(textAt(secret, 'data', 'release') ?? '');
  const name = textAt(content, 'name');
  if (!isJsonObject(content) || name === undefined) return undefined;
  return {
    name,
    namespace: secret.metadata.namespace ?? '',
    revision: revisionOf(secret),
    status: textAt(content, 'info', 'status') ?? 'unknown',
    metadata: mapAt(content, 'chart', 'metadata'),
    defaults: mapAt(content, 'chart', 'values'),
    config: mapAt(content, 'config'),
    manifest: textAt(content, 'manifest') ?? '',
    hooks: listAt(content, 'hooks').map((hook) => textAt(hook, 'manifest') ?? ''),
    content,
    secret,
  };
}

/** The objects of a manifest or a hook, as the chart gave them: a namespaced one may lack its namespace. */
export function objectsIn(yaml: string): KubeObject[] {
  const { documents } = readYaml(yaml, { file: 'release', duplicateKeys: 'last-wins' });
  return documents
    .flatMap(({ value }) =>
      textAt(value, 'kind')?.endsWith('List') && valueAt(value, 'items') ? listAt(value, 'items') : value,
    )
    .filter(isObject);
}

export function hooksIn(record: ReleaseRecord): KubeObject[] {
  return record.hooks.flatMap(objectsIn);
}

/** Helm records a chart's templates, and Tenantry does not. */
export function isWrittenByTenantry(record: ReleaseRecord): boolean {
  return listAt(record.content, 'chart', 'templates').length === 0;
}

function isObject(value: Json | undefined): value is KubeObject {
  return [['apiVersion'], ['kind'], ['metadata', 'name']].every((path) => textAt(value, ...path));
}

/** Helm encodes the record in base64, and the API does so again. */
function unpack(data: string): Json | undefined {
  try {
    const bytes = Buffer.from(Buffer.from(data, 'base64').toString(), 'base64');
    const json = bytes[0] === 0x1f ? gunzipSync(bytes, { maxOutputLength: LARGEST_RELEASE_BYTES }) : bytes;
    return parseJson(json.toString());
  } catch {
    return undefined;
  }
}
