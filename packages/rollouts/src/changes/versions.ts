import type { RolloutMember, UnitRecord } from '@tenantry/apply';
import type { Unit } from '@tenantry/model';

/** The version of a unit that does not exist. */
export const ABSENT = '';

/** The Instance holds two for each unit of a rollout. */
const VERSION_LENGTH = 16;

export function versionOf(unit: Unit | undefined): string {
  return unit?.digest.slice(0, VERSION_LENGTH) ?? ABSENT;
}

/** The version that a sync last took up, whether or not that went well. */
export function recordedVersionOf(record: UnitRecord | undefined): string {
  return record && !record.removed ? record.sourceDigest.slice(0, VERSION_LENGTH) : ABSENT;
}

/** A later commit removes it. It stays a member until that is done, as its file may only be unreadable for a while. */
export function isLeaving({ to, behind }: RolloutMember): boolean {
  return to === ABSENT && behind !== undefined;
}
