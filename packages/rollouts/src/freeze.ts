import { type Freeze, timestampOf } from '@tenantry/model';
import type { CronExpression } from 'cron-parser';

/** A freeze that begins again before it ends would otherwise be followed for ever. */
const MOST_REPEATS = 20;

export interface FreezeEnd {
  at: number;
  /** More windows follow on than were looked at, so it lasts at least that long. */
  goesOn: boolean;
}

/** When the freezes that hold a unit now will have ended. Undefined if none holds it. */
export type FrozenUntil = (id: string) => FreezeEnd | undefined;

export async function freezesAt(freezes: readonly Freeze[] = [], now: number): Promise<FrozenUntil> {
  if (freezes.length === 0) return () => undefined;
  const { CronExpressionParser } = await import('cron-parser');

  /** Gives `time` itself if no window is open then. */
  function endOfWindow({ schedule, durationMs, timeZone }: Freeze, time: number): number {
    const startsFrom = (currentDate: number): CronExpression =>
      CronExpressionParser.parse(schedule, { currentDate, tz: timeZone });
    // Only `next` finds a start that a change of the clocks has skipped.
    const first = startsFrom(time - durationMs).next();
    if (first.getTime() > time) return time;
    // `prev` leaves out the time that it is given.
    const last = startsFrom(time + 1).prev();
    return Math.max(first.getTime(), last.getTime()) + durationMs;
  }

  function endOf(holding: readonly Freeze[]): FreezeEnd | undefined {
    let at = now;
    for (let repeats = 0; repeats < MOST_REPEATS; repeats++) {
      const later = Math.max(at, ...holding.map((freeze) => endOfWindow(freeze, at)));
      if (later === at) return at > now ? { at, goesOn: false } : undefined;
      at = later;
    }
    return { at, goesOn: true };
  }

  const usual = endOf(freezes);
  if (!usual) return () => undefined;
  const excepted = new Set(freezes.flatMap(({ except }) => except));
  const ends = new Map([...excepted].map((id) => [id, endOf(freezes.filter(({ except }) => !except.includes(id)))]));
  return (id) => (ends.has(id) ? ends.get(id) : usual);
}

/** The words are in each waiting unit's record, so they name no time that keeps moving. */
export function describeFreeze({ at, goesOn }: FreezeEnd): string {
  return `waiting for the freeze to end${goesOn ? '' : ` at ${timestampOf(at)}`}`;
}
