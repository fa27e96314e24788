import { runsOf, statusOfVersion, type UnitRecord } from '@tenantry/apply';
import type { Finding } from './finding.ts';

/** Tells a later run from those that had begun by now. */
export function latestStartOf(record: UnitRecord | undefined): string {
  const runs = runsOf(record);
  return (runs?.running ?? runs?.last)?.startedAt ?? '';
}

/** None has begun after that time, and none has been asked for. */
export function lacksRun(record: UnitRecord | undefined, after: string): boolean {
  return !runsOf(record)?.requested && latestStartOf(record) <= after;
}

/** Only a run that began after `after` counts. */
export function findingOfCheck(id: string, record: UnitRecord | undefined, after: string): Finding | undefined {
  const finding = (severity: Finding['severity'], text: string): Finding => {
    return { subject: id, severity, message: `the check ${id} ${text}` };
  };
  const runs = runsOf(record);
  if (!record || !runs) return finding('failed', 'is no Play of this instance');
  const { last, running } = runs;
  const { state, message } = statusOfVersion(record);
  if (last && last.startedAt > after) {
    if (last.summary.succeeded) return undefined;
    if (!record.outcome.retrying && !running && state !== 'Progressing')
      return finding('failed', `has failed: ${message}`);
  }
  if (state === 'Blocked') return finding('failed', `cannot run: ${message}`);
  return finding('awaited', record.outcome.suspended ? 'is suspended' : 'has yet to succeed');
}
