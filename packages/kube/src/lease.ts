import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1LeaseSpec } from '@kubernetes/client-node';
import { type JsonObject, type KubeObject, SYSTEM_NAMESPACE, textAt, valueAt } from '@tenantry/model';
import type { Target } from './api/client.ts';
import { hasStatus } from './api/errors.ts';
import type { Cluster } from './cluster.ts';
import { LEASES } from './resources.ts';
import { ensureSystemNamespace } from './system-namespace.ts';

/** Of the Lease's duration. The holder stops there, which leaves the rest for its last requests to land. */
const USABLE_SHARE = 2 / 3;
const RENEWALS_PER_DURATION = 6;

export interface HeldLease {
  /** Aborts when the lease was taken away or could not be renewed, before another can have it by expiry. */
  lost: AbortSignal;
  /** Throws once it is lost. After a pause of the process it knows so before any timer has fired. */
  confirm(): void;
  /**
   * Deletes the Lease, or with `kept` leaves it free, with that metadata until someone takes it again. Never fails: a
   * lease that cannot be written expires.
   */
  release(kept?: Pick<KubeObject['metadata'], 'labels' | 'annotations'>): Promise<void>;
}

/** As JSON, in which times are text. */
type LeaseSpec = { [Field in keyof V1LeaseSpec]: string | number };

interface LeaseOptions {
  seconds?: number;
  holder?: string;
  /** Whether the Lease has to be left alone. It may not exist. */
  isTaken?: (lease: KubeObject | undefined) => boolean;
}

/**
 * Takes the Lease of that name in Tenantry's namespace and keeps it renewed, or answers nothing if another holds it.
 */
export async function acquireLease(
  cluster: Cluster,
  name: string,
  {
    seconds = 60,
    holder = newHolder(),
    isTaken = (lease) => !!lease && isHeld(lease, cluster.client.now()),
  }: LeaseOptions = {},
): Promise<HeldLease | undefined> {
  const { client } = cluster;
  const target = { resource: LEASES, namespace: SYSTEM_NAMESPACE, name };
  // Time counts from before a request is sent, as its answer may be slow.
  let renewed = moment();
  if (!(await take(cluster, target, { holder, seconds, isTaken }))) return undefined;

  const lost = new AbortController();
  const released = new AbortController();
  const lose = (): void => lost.abort(new Error(`the Lease ${SYSTEM_NAMESPACE}/${name} was lost`));
  const timeLeft = (): number => seconds * 1000 * USABLE_SHARE - timeSince(renewed);
  let deadline = setTimeout(lose, timeLeft());

  function isLost(): boolean {
    if (timeLeft() <= 0) lose();
    return lost.signal.aborted;
  }

  async function keepRenewed(): Promise<void> {
    for (let sent = renewed; ;) {
      await sleep(Math.max(0, (seconds * 1000) / RENEWALS_PER_DURATION - timeSince(sent)), undefined, {
        signal: released.signal,
      });
      if (isLost()) return;
      sent = moment();
      const renewal = [
        { op: 'test', path: '/spec/holderIdentity', value: holder },
        { op: 'replace', path: '/spec/renewTime', value: microTime(client.now()) },
      ];
      try {
        await client.patch(target, renewal, { type: 'json' });
        clearTimeout(deadline);
        renewed = sent;
        deadline = setTimeout(lose, timeLeft());
      } catch (error) {
        // It has been deleted, or has another holder. Any other failure is left to the next try, or to the deadline.
        if (hasStatus(error, 404) || hasStatus(error, 422)) lose();
      }
    }
  }
  const renewing = keepRenewed().catch(() => undefined);

  async function release(kept?: JsonObject): Promise<void> {
    released.abort();
    await renewing;
    clearTimeout(deadline);
    const live = await client.get(target);
    if (!live || holderOf(live) !== holder) return;
    const { resourceVersion } = live.metadata;
    if (kept) await client.replace(target, { ...live, metadata: { ...kept, name, resourceVersion }, spec: {} });
    else await client.delete(target, { resourceVersion });
  }
  return {
    lost: lost.signal,
    confirm() {
      if (isLost()) throw lost.signal.reason;
    },
    release: (kept) => release(kept).catch(() => undefined),
  };
}

export function newHolder(): string {
  return `${hostname()}_${randomUUID()}`;
}

interface Moment {
  steady: number;
  wall: number;
}

function moment(): Moment {
  return { steady: performance.now(), wall: Date.now() };
}

/** The steady clock stands still while the machine sleeps, and the wall clock can be set back. */
function timeSince({ steady, wall }: Moment): number {
  return Math.max(performance.now() - steady, Date.now() - wall);
}

async function take(cluster: Cluster, target: Target, options: Required<LeaseOptions>): Promise<boolean> {
  const { holder, seconds, isTaken } = options;
  const { client } = cluster;
  const live = await client.get(target);
  if (isTaken(live)) return false;
  const now = microTime(client.now());
  const lease: JsonObject = {
    apiVersion: LEASES.apiVersion,
    kind: LEASES.kind,
    metadata: { name: target.name, resourceVersion: live?.metadata.resourceVersion },
    spec: {
      holderIdentity: holder,
      leaseDurationSeconds: seconds,
      acquireTime: now,
      renewTime: now,
    } satisfies LeaseSpec,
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

export function holderOf(lease: KubeObject): string | undefined {
  return textAt(lease, 'spec', 'holderIdentity');
}

export function isHeld(lease: KubeObject, now: number): boolean {
  const renewed = Date.parse(textAt(lease, 'spec', 'renewTime') ?? '');
  const seconds = Number(valueAt(lease, 'spec', 'leaseDurationSeconds'));
  return Boolean(holderOf(lease)) && now < renewed + seconds * 1000;
}

/** The server takes exactly six decimals. */
export function microTime(time: number): string {
  return new Date(time).toISOString().replace('Z', '000Z');
}
