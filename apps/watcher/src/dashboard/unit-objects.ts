import type { Quota, UnitDetail, UnitObject } from '@tenantry/api';
import { hasPods, type InventoryEntry, refOfEntry, type UnitRecord } from '@tenantry/apply';
import { clip, describeDrift, objectKey, redactor } from '@tenantry/model';
import type { Sighting, Sightings } from './live-objects.ts';

const LONGEST_MESSAGE = 1000;

/** A controller's words can quote what it was given, so they are left out unless all of the unit's secrets are known. */
export function safeWith(secrets: readonly string[] | undefined): (text: string) => string {
  const hide = secrets ? redactor(secrets) : () => '';
  return (text) => clip(hide(text), LONGEST_MESSAGE);
}

export function objectsOf(
  record: UnitRecord,
  { seen, incomplete }: Sightings,
  secrets: readonly string[] | undefined,
): Pick<UnitDetail, 'objects' | 'quotas' | 'incomplete'> {
  const safe = safeWith(secrets);
  const drifts = new Map(record.drift?.objects.map((drift) => [objectKey(drift), drift]));
  const objects = record.inventory.map((entry): UnitObject => {
    const drift = drifts.get(objectKey(entry));
    return {
      ...refOfEntry(entry),
      ...healthOf(entry, seen.get(entry), safe),
      hasPods: (hasPods(entry) && typeof seen.get(entry) !== 'string') || undefined,
      unwanted: entry.unwanted,
      drift: drift && { outcome: drift.outcome, message: describeDrift(drift), time: drift.seenAt },
    };
  });
  const quotas = record.inventory.flatMap((entry): Quota[] => {
    const sighting = seen.get(entry);
    const resources = typeof sighting === 'object' && 'health' in sighting ? sighting.quota : undefined;
    return resources ? [{ namespace: entry.namespace ?? '', name: entry.name, resources }] : [];
  });
  return { objects, quotas, incomplete };
}

function healthOf(
  { uid, spent, failure }: InventoryEntry,
  sighting: Sighting | undefined,
  safe: (text: string) => string,
): Pick<UnitObject, 'health' | 'message'> {
  if (sighting === undefined) return { health: 'unknown', message: 'it was not read' };
  if (sighting === 'missing' && failure !== undefined) return { health: 'failed', message: safe(failure) };
  if (sighting === 'missing' && spent) return { health: 'healthy', message: 'it has finished, and was cleaned up' };
  if (sighting === 'missing') return { health: 'missing', message: uid ? '' : 'it has not been applied yet' };
  if ('failure' in sighting) return { health: 'unknown', message: safe(sighting.failure) || 'it could not be read' };
  return { health: sighting.health.status, message: safe(sighting.health.message) };
}
