export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: {
    name: string;
    namespace?: string;
    labels?: Record<string, string>;
    annotations?: Record<string, string>;
  };
  [field: string]: unknown;
}

/** By kind, namespace and name, with only what the chart decides. */
export type Contents = ReadonlyMap<string, unknown>;

const MARK = /^(tenantry\.dev\/|meta\.helm\.sh\/|app\.kubernetes\.io\/managed-by$)/;
const SERVERS_METADATA = new Set(['uid', 'resourceVersion', 'generation', 'creationTimestamp', 'managedFields']);
const ALLOCATED = new Set(['clusterIP', 'clusterIPs', 'nodePort', 'healthCheckNodePort']);

export function contentsOf(objects: readonly KubeObject[]): Contents {
  return new Map(
    objects
      .filter((object) => !isRecord(object) && !isMadeByCluster(object))
      .map((object) => [`${object.kind} ${object.metadata.namespace ?? ''}/${object.metadata.name}`, content(object)]),
  );
}

/** A line for each object that is missing, extra or different. */
export function differences(expected: Contents, actual: Contents): string[] {
  return [...new Set([...expected.keys(), ...actual.keys()])].flatMap((key) => {
    if (!actual.has(key)) return `${key} is missing`;
    if (!expected.has(key)) return `${key} is extra`;
    const path = firstDifference(expected.get(key), actual.get(key));
    return path ? `${key} differs at ${path.join('.')}` : [];
  });
}

function isRecord({ apiVersion, kind, type }: KubeObject): boolean {
  if (kind === 'Secret') return type === 'helm.sh/release.v1';
  return apiVersion.startsWith('tenantry.dev/') || kind === 'TenantNamespace';
}

function isMadeByCluster({ kind, metadata: { name } }: KubeObject): boolean {
  return kind === 'Event' || ['ServiceAccount default', 'ConfigMap kube-root-ca.crt'].includes(`${kind} ${name}`);
}

function content({ status, metadata, ...fields }: KubeObject): unknown {
  const unmarked = (map = {}): object => without(map, (key) => MARK.test(key));
  const kept = {
    ...fields,
    metadata: {
      ...without(metadata, (key) => SERVERS_METADATA.has(key)),
      labels: unmarked(metadata.labels),
      annotations: unmarked(metadata.annotations),
    },
  };
  if (fields.kind !== 'Service') return kept;
  // That there is an address or a port is the chart's choice. Which one is the server's.
  return JSON.parse(
    JSON.stringify(kept, (key, value: unknown) => (ALLOCATED.has(key) && value !== 'None' ? 'allocated' : value)),
  );
}

function without(map: object, isDropped: (key: string) => boolean): object {
  return Object.fromEntries(Object.entries(map).filter(([key]) => !isDropped(key)));
}

function firstDifference(a: unknown, b: unknown): string[] | undefined {
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return a === b ? undefined : [];
  const [left, right] = [new Map<string, unknown>(Object.entries(a)), new Map<string, unknown>(Object.entries(b))];
  for (const key of new Set([...left.keys(), ...right.keys()])) {
    const below = firstDifference(left.get(key), right.get(key));
    if (below) return [key, ...below];
  }
  return undefined;
}
