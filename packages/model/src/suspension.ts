import { Annotation } from './marks.ts';
import { isInSource, sourceIdOf } from './team-source.ts';

/** What `tenantry suspend` has left in the cluster. */
export interface Suspension {
  /** Absent when it covers every unit, those to come included. */
  unit?: string;
  by: string;
  /** In ISO 8601. */
  at: string;
  reason?: string;
}

/** The one that names the unit, or else the `Source` at its `home`, or else the one that covers all. */
export function suspensionAmong(suspensions: readonly Suspension[], id: string, home?: string): Suspension | undefined {
  const naming = (wanted: string | undefined): Suspension | undefined =>
    suspensions.find(({ unit }) => unit === wanted);
  return naming(id) ?? (isInSource(home) ? naming(sourceIdOf(home)) : undefined) ?? naming(undefined);
}

/** Empty when neither the command nor the annotation suspends it. The reason comes last, as it can say anything. */
export function describeSuspension(suspension: Suspension | undefined, inGit = false): string {
  if (!suspension) return inGit ? `suspended by ${Annotation.suspend}` : '';
  const { unit, by, at, reason } = suspension;
  const subject = unit === undefined ? 'suspended with all units' : 'suspended';
  return `${subject} by ${by} at ${at}${inGit ? `, and by ${Annotation.suspend}` : ''}${reason ? `: ${reason}` : ''}`;
}
