import {
  describeRef,
  isCrd,
  keyOfObject,
  type KubeObject,
  objectKey,
  refOf,
  sameJson,
  typesServedBy,
  warningAt,
} from '@tenantry/model';
import type { ObjectPlan } from '../contract/object-plan.ts';
import { ownerOf } from '../objects/body.ts';
import { type DesiredUnit, kindNeed } from '../unit/desired-unit.ts';
import type { ObjectContext } from './context.ts';

// Several units can define one CRD. All record it, so that it stays while any wants it. The one that it names writes it.

/** The other unit that writes this CRD, if one does. */
export function writerOf(live: KubeObject, { owner, sharedCrds }: ObjectContext): string | undefined {
  const { instance, unit } = ownerOf(live);
  return sharedCrds[keyOfObject(live)]?.find((other) => instance === owner.instance && other === unit);
}

/** In a preview, one unit alone shows a new CRD: the one that is applied first. */
export function isCreatedByAnother(
  { body, live }: ObjectPlan,
  providers: DesiredUnit['providers'],
  context: ObjectContext,
): boolean {
  return (
    !live && isCrd(body) && typesServedBy(body).some((type) => isWrittenBy(providers[kindNeed(type)], body, context))
  );
}

function isWrittenBy(unit: string | undefined, crd: KubeObject, { upcoming }: ObjectContext): boolean {
  const key = keyOfObject(crd);
  return upcoming.some((each) => each.unit === unit && each.action === 'write' && objectKey(each.ref) === key);
}

/** `predicted` is what this unit's copy would make of it. */
export function leftTo(
  writer: string,
  plan: ObjectPlan,
  predicted: KubeObject | undefined,
  context: ObjectContext,
): ObjectPlan {
  if (!sameJson(predicted?.spec, plan.live?.spec) && !isWrittenBy(writer, plan.body, context)) {
    const message = `${describeRef(refOf(plan.body))} differs from that of ${writer}, which stays; use the same version in both`;
    context.warn(warningAt(plan.manifest.source, 'crd-differs', message));
  }
  return { ...plan, step: 'keep' };
}
