import { createHmac, randomBytes } from 'node:crypto';
import { hasStatus, type KubeClient, SECRETS } from '@tenantry/kube';
import {
  dataOf,
  keyOfObject,
  type KubeObject,
  objectKey,
  type ObjectRef,
  stringifyJson,
  SYSTEM_NAMESPACE,
  textAt,
} from '@tenantry/model';

const KEY = { resource: SECRETS, namespace: SYSTEM_NAMESPACE, name: 'tenantry-restart-key' };

export async function readKey(client: KubeClient): Promise<string | undefined> {
  return textAt(await client.get(KEY), 'data', 'key');
}

/** The first writer's key stays. */
export async function createKey(client: KubeClient): Promise<void> {
  const metadata = { name: KEY.name, namespace: KEY.namespace };
  const data = { key: randomBytes(32).toString('base64') };
  try {
    await client.create(KEY, { apiVersion: 'v1', kind: 'Secret', metadata, immutable: true, data });
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
  }
}

/**
 * Changes with the object's data, and with nothing else. Without the key no guess can be checked against it, and as it
 * differs for each workload and object, nobody can have Tenantry check one either.
 */
export function stampOf(key: string, workload: ObjectRef, object: KubeObject): string {
  const text = stringifyJson([objectKey(workload), keyOfObject(object), dataOf(object)]);
  return createHmac('sha256', key).update(text).digest('hex').slice(0, 16);
}
