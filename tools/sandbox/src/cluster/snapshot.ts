import { successfulBody, toApiResponse } from '../api-response.ts';

/** What the API server has stored, by key. Both are in base64, as etcd's JSON gateway has them. */
export type Snapshot = ReadonlyMap<string, string>;

const REGISTRY = { key: btoa('/registry/'), range_end: btoa('/registry0') };
const RENEWED_BY_THE_SERVER = '/registry/leases/kube-system/apiserver-';
const MOST_OPERATIONS = 128;

export async function takeSnapshot(etcdUrl: string): Promise<Snapshot> {
  const { kvs } = (await call(etcdUrl, 'range', REGISTRY)) as { kvs: { key: string; value: string }[] };
  return new Map(
    kvs.filter(({ key }) => !atob(key).startsWith(RENEWED_BY_THE_SERVER)).map(({ key, value }) => [key, value]),
  );
}

/** Writes to etcd itself, so no finalizer holds anything up. The API server follows through its watches. */
export async function restoreSnapshot(etcdUrl: string, wanted: Snapshot, present: Snapshot): Promise<void> {
  const added = [...present.keys()].filter((key) => !wanted.has(key));
  const changed = [...wanted].filter(([key, value]) => present.get(key) !== value);
  const operations = [
    ...added.map((key) => ({ request_delete_range: { key } })),
    ...changed.map(([key, value]) => ({ request_put: { key, value } })),
  ];
  while (operations.length > 0) await call(etcdUrl, 'txn', { success: operations.splice(0, MOST_OPERATIONS) });
}

async function call(etcdUrl: string, method: string, body: object): Promise<unknown> {
  const response = await fetch(`${etcdUrl}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
  return successfulBody(toApiResponse(response.status, 'application/json', await response.text()), `etcd's ${method}`);
}
