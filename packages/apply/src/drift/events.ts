import { EVENTS, FIELD_MANAGER, type KubeClient, UNITS } from '@tenantry/kube';
import { digestOf, type Drift, INSTANCE_LABEL, objectKey, SYSTEM_NAMESPACE, textAt, truncate } from '@tenantry/model';
import { sentenceOn } from '../records/drift-state.ts';
import { recordNameOf, type UnitRecord } from '../records/record.ts';

const REASONS = { healed: 'DriftHealed', contested: 'DriftFight', reported: 'DriftDetected', kept: 'DriftDetected' };
const MOST_AT_ONCE = 5;
const LONGEST_MESSAGE = 1024;

/** One Event on the Unit for each object and outcome. A repeat raises its count. */
export async function postDriftEvents(
  client: KubeClient,
  { instance, id }: Pick<UnitRecord, 'instance' | 'id'>,
  drifts: readonly Drift[],
): Promise<void> {
  const place = { namespace: SYSTEM_NAMESPACE, name: recordNameOf(instance, id) };
  // `kubectl describe` finds an object's Events by its UID.
  const unit = await client.get({ resource: UNITS, ...place }, { metadataOnly: true });
  if (!unit) return;

  for (const drift of drifts.slice(0, MOST_AT_ONCE)) {
    const name = `${place.name}.${digestOf([unit.metadata.uid, drift.outcome, objectKey(drift)]).slice(0, 10)}`;
    const target = { resource: EVENTS, namespace: SYSTEM_NAMESPACE, name };
    const earlier = await client.get(target);
    await client.apply(target, {
      apiVersion: EVENTS.apiVersion,
      kind: EVENTS.kind,
      metadata: { name, namespace: SYSTEM_NAMESPACE, labels: { [INSTANCE_LABEL]: instance } },
      involvedObject: { apiVersion: UNITS.apiVersion, kind: UNITS.kind, ...place, uid: unit.metadata.uid },
      type: drift.outcome === 'healed' ? 'Normal' : 'Warning',
      reason: REASONS[drift.outcome],
      message: truncate(sentenceOn(drift), LONGEST_MESSAGE),
      source: { component: FIELD_MANAGER },
      count: Number(earlier?.count ?? 0) + 1,
      firstTimestamp: textAt(earlier, 'firstTimestamp') ?? drift.seenAt,
      lastTimestamp: drift.seenAt,
    });
  }
}
