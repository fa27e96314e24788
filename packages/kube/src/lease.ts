import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { type JsonObject, type KubeObject, SYSTEM_NAMESPACE, textAt, valueAt } from '@tenantry/model';
import type { Target } from './api/client.ts';
import { hasStatus } from './api/errors.ts';
import type { Cluster } from './cluster.ts';
import { ensureSystemNamespace } from './records/install.ts';
import { LEASES } from './resources.ts';

export interface HeldLease {
  /** Aborts when the lease was taken away or could not be renewed, before another can have it by expiry. */
  lost: AbortSignal;
  /** Never fails: a lease that cannot be deleted expires. */
  release(): Promise<void>;
}

/**
 * Takes the Lease of that name in Tenantry's namespace and keeps it renewed, or answers nothing if another holds it.
 * The clocks of two holders may differ by a third of `seconds`.
 */
export async function acquireLease(
  cluster: Cluster,
  name: string,
  { seconds = 60 } = {},
): Promise<HeldLease | undefined> {
  const { client } = cluster;
  const target = { resource: LEASES, namespace: SYSTEM_NAMESPACE, name };
  const holder = `${hostname()}_${randomUUID()}`;
  const asked = performance.now();
  if (!(await take(cluster, target, holder, seconds))) return undefined;

  const lost = new AbortController();
  const released = new AbortController();
  const lose = (): void => lost.abort(new Error(`the Lease ${SYSTEM_NAMESPACE}/${name} was lost`));
  const loseLater = (renewed: number): NodeJS.Timeout =>
    setTimeout(lose, renewed + (seconds * 2000) / 3 - performance.now());
  let deadline = loseLater(asked);

  async function keepRenewed(): Promise<void> {
    while (!lost.signal.aborted) {
      await sleep((seconds * 1000) / 6, undefined, { signal: released.signal });
      const sent = performance.now();
      const renewal = [
        { op: 'test', path: '/spec/holderIdentity', value: holder },
        { op: 'replace', path: '/spec/renewTime', value: microTime() },
      ];
      try {
        await client.patch(target, renewal, { type: 'json' });
        clearTimeout(deadline);
        deadline = loseLater(sent);
      } catch (error) {
        if (hasStatus(error, 404) || hasStatus(error, 422)) lose();
      }
    }
  }
  const renewing = keepRenewed().catch(() => undefined);

  async function remove(): Promise<void> {
    released.abort();
    await renewing;
    clearTimeout(deadline);
    const live = await client.get(target);
    if (live && holderOf(live) === holder)
      await client.delete(target, { resourceVersion: live.metadata.resourceVersion });
  }
  return { lost: lost.signal, release: () => remove().catch(() => undefined) };
}

async function take(cluster: Cluster, target: Target, holder: string, seconds: number): Promise<boolean> {
  const { client } = cluster;
  const live = await client.get(target);
  if (live && isHeld(live)) return false;
  const now = microTime();
  const lease: JsonObject = {
    apiVersion: LEASES.apiVersion,
    kind: LEASES.kind,
    metadata: { name: target.name, resourceVersion: live?.metadata.resourceVersion },
    spec: { holderIdentity: holder, leaseDurationSeconds: seconds, acquireTime: now, renewTime: now },
  };
  const write = (): Promise<KubeObject> => (live ? client.replace(target, lease) : client.create(target, lease));
  try {
    await write().catch(async (error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
      await ensureSystemNamespace(cluster);
      return write();
    });
    return true;
  } catch (error) {
    if (hasStatus(error, 409)) return false;
    throw error;
  }
}

function holderOf(lease: KubeObject): string | undefined {
  return textAt(lease, 'spec', 'holderIdentity');
}

export function isHeld(lease: KubeObject): boolean {
  const renewed = Date.parse(textAt(lease, 'spec', 'renewTime') ?? '');
  const seconds = Number(valueAt(lease, 'spec', 'leaseDurationSeconds'));
  return Boolean(holderOf(lease)) && Date.now() < renewed + seconds * 1000;
}

/** The server takes exactly six decimals. */
function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}
