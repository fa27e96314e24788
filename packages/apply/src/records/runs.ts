import type { PlayState } from './play-state.ts';
import type { UnitRecord } from './record.ts';

/** Undefined unless the record is of a play that git still defines. */
export function runsOf(record: UnitRecord | undefined): PlayState | undefined {
  return record?.removed ? undefined : record?.play;
}

export function hasRunUnderWay(record: UnitRecord): boolean {
  const runs = runsOf(record);
  return (runs?.running ?? runs?.queued) !== undefined;
}

/** The amendment that has a play run again. Undefined for any other unit. */
export function requestOfRun(record: UnitRecord): Pick<UnitRecord, 'play'> | undefined {
  const runs = runsOf(record);
  return runs && { play: { ...runs, requested: true } };
}
