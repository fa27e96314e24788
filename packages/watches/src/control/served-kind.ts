import { setTimeout as sleep } from 'node:timers/promises';
import type { Resource } from '@tenantry/kube';
import { messageOf, type TypeRef } from '@tenantry/model';
import type { Following } from './follow-stream.ts';

const GLANCE_MS = 500;
/** Most glances are at what discovery holds already, which the service keeps current. */
const GLANCES_PER_REFRESH = 10;

interface Listener {
  /** The signal aborts when the kind stops being served. */
  onServed: (resource: Resource, signal: AbortSignal) => void;
  onMissing: (reason: string) => void;
}

/** Tells when a kind comes and goes, until the signal aborts. */
export async function followKind(
  type: TypeRef,
  { cluster: { discovery }, signal, onError }: Following,
  { onServed, onMissing }: Listener,
): Promise<void> {
  const stopped = (): boolean => signal.aborted;
  let served: AbortController | undefined;
  for (let glances = 1; !stopped(); glances++) {
    let pauseMs = GLANCE_MS;
    try {
      const apis = await (!served && glances % GLANCES_PER_REFRESH === 0 ? discovery.refresh() : discovery.current());
      if (stopped()) return;
      const lookup = apis.lookup(type);
      if (lookup.status === 'unserved') {
        served?.abort();
        served = undefined;
        onMissing(lookup.message);
      } else if (!served && lookup.status === 'unknown') {
        onMissing(`the API ${type.apiVersion} does not answer`);
      } else if (!served && lookup.status === 'served') {
        served = new AbortController();
        onServed(lookup.resource, AbortSignal.any([signal, served.signal]));
      }
    } catch (cause) {
      if (!stopped()) onError(new Error(messageOf(cause), { cause }));
      pauseMs *= GLANCES_PER_REFRESH;
    }
    await sleep(pauseMs, undefined, { signal }).catch(() => undefined);
  }
}
