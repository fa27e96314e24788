import { type Freeze, timestampOf } from '@tenantry/model';

/** A freeze that begins again before it ends would otherwise be followed for ever. */
const MOST_REPEATS = 20;

/** When the freezes that hold a unit now will have ended. Undefined if none holds it. */
export type FrozenUntil = (id: string) => number | undefined;

export const NO_FREEZE: FrozenUntil = () => undefined;

export async function freezesAt(freezes: readonly Freeze[] = [], now: number): Promise<FrozenUntil> {
  if (freezes.length === 0) return NO_FREEZE;
  const { CronExpressionParser } = await import('cron-parser');
  function endOf({ schedule, durationMs, timeZone }: Freeze): number {
    let end = now;
    for (let repeats = 0; repeats < MOST_REPEATS; repeats++) {
      // `prev` leaves out the time that it is given.
      const starts = CronExpressionParser.parse(schedule, { currentDate: end + 1, tz: timeZone });
      const later = starts.hasPrev() ? starts.prev().getTime() + durationMs : end;
      if (later <= end) break;
      end = later;
    }
    return end;
  }
  const active = freezes
    .map((freeze) => ({ end: endOf(freeze), except: freeze.except }))
    .filter(({ end }) => end > now);
  return (id) => {
    const ends = active.filter(({ except }) => !except.includes(id)).map(({ end }) => end);
    return ends.length > 0 ? Math.max(...ends) : undefined;
  };
}

export function describeFreeze(until: number): string {
  return `waiting for the freeze to end at ${timestampOf(until)}`;
}
