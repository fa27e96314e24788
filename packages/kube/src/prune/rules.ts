import {
  Annotation,
  isNamespace,
  isSystemNamespace,
  type KubeObject,
  type ObjectRef,
  tenantNameOf,
} from '@tenantry/model';
import { isKeptByHelm } from '../helm/marks.ts';
import { CRDS, INSTANCES, UNITS } from '../resources.ts';
import { givesAccess } from '../team/grant.ts';

interface LeavingUnit {
  unit: string;
  removed: boolean;
}

export function isPruneDisabled({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[Annotation.prune] === 'disabled';
}

/** It says that it is to stay in the cluster when it leaves git. */
export function isProtected(object: KubeObject): boolean {
  return isPruneDisabled(object) || isKeptByHelm(object);
}

export function isNeededByCluster(ref: ObjectRef): boolean {
  if (isNamespace(ref)) return isSystemNamespace(ref.name);
  return ref.kind === CRDS.kind && [UNITS, INSTANCES].some(({ plural }) => ref.name === `${plural}.tenantry.dev`);
}

export function retiresTenant({ removed, unit }: LeavingUnit): boolean {
  return removed && tenantNameOf(unit) !== undefined;
}

/** Of a removed tenant, all but its access waits. Otherwise, only what may hold more than git can bring back. */
export function waitsForGrace(removal: LeavingUnit, ref: ObjectRef, mayLoseData: boolean): boolean {
  return retiresTenant(removal) ? !givesAccess(ref) : mayLoseData;
}
