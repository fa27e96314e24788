import type { UnitRecord } from '@tenantry/kube';
import { digestOf, messageOf } from '@tenantry/model';
import { forEachLimited } from '../concurrency.ts';
import { claimedUntil } from '../plays/lease.ts';
import { track } from '../progress.ts';
import { unconfirmedRemovals } from '../survey/mass-removal.ts';
import { type Departure, departuresOf } from '../survey/removals.ts';
import type { Survey } from '../survey/survey.ts';
import { hiddenFinalizersOf } from '../watches/finalizers.ts';
import { reasonToKeepWatch } from '../watches/retire.ts';
import type { Pass } from './pass.ts';

/**
 * Records which removals wait for a confirmation, and gives their units. It runs before anything is applied, since
 * new units would otherwise hide that all the old ones are leaving.
 */
export async function holdMassRemovals(pass: Pass, survey: Survey): Promise<ReadonlySet<string>> {
  const { instance, isSelected } = pass.options;
  const records = pass.engine.view.records.values();
  const departures = departuresOf(survey, instance, records);
  const unconfirmed = await unconfirmedRemovals(survey, instance, records, departures);
  for (const id of unconfirmed.keys()) pass.engine.prunes.clear(id);
  await forEachLimited(
    [...unconfirmed].filter(([id]) => isSelected(id)),
    pass.limits,
    ([id, message]) =>
      pass.note(id, {
        awaitingConfirmation: true,
        removal: { state: 'Blocked', message },
        ...(!survey.units.has(id) && ABSENT),
      }),
  );
  return new Set(unconfirmed.keys());
}

/** A unit that comes back is applied again, whatever its digest. */
const ABSENT: Partial<UnitRecord> = { removed: true, digest: '', applied: false };

/** Runs after applying, so that what moves or replaces an object exists before the object goes. */
export async function pruneUnits(pass: Pass, survey: Survey, unconfirmed: ReadonlySet<string>): Promise<void> {
  const { instance, isSelected, onProgress } = pass.options;
  const tried = new Set<string>();
  // One unit's deletions can free a namespace or CRD of another.
  while (!pass.signal.aborted) {
    const departures = departuresOf(survey, instance, pass.engine.view.records.values()).filter((departure) => {
      const { record } = departure;
      const surveyed = survey.units.get(record.id);
      if (!isSelected(record.id) || unconfirmed.has(record.id)) return false;
      if (surveyed && !(record.applied && record.digest === surveyed.digest)) return false;
      const subject = subjectOf(departure);
      return !tried.has(subject) && (pass.options.verify || pass.engine.prunes.isDue(record.id, subject));
    });
    if (departures.length === 0) return;

    const hidden = hiddenFinalizersOf(pass.engine.view.records.values());
    const finished = track({ onProgress }, 'pruning', departures.length);
    await forEachLimited(departures, pass.limits, async (departure) => {
      tried.add(subjectOf(departure));
      await pruneOne(pass, survey, departure, hidden);
      finished(departure.record.id);
    });
  }
}

function subjectOf({ removal, doubt, record }: Departure): string {
  return digestOf([removal, doubt, record.digest]);
}

async function pruneOne(pass: Pass, survey: Survey, departure: Departure, hidden: string[]): Promise<void> {
  const { record, removal, doubt } = departure;
  const { stages, prunes } = pass.engine;
  const subject = subjectOf(departure);
  // The record is what keeps a play that comes back from running twice at once.
  if (claimedUntil(record.play)) {
    prunes.backOff(record.id, subject);
    return;
  }
  if (doubt && removal.removed && removal.drop.length === 0) {
    return pass.note(record.id, { ...ABSENT, removal: { state: 'Blocked', message: `nothing is deleted: ${doubt}` } });
  }

  const task = { ...(await pass.stampFor(record.id)), ...removal, doubt, hidden };
  try {
    const kept = await reasonToKeepWatch(pass, survey, record);
    if (kept) {
      prunes.backOff(record.id, subject);
      const revision = record.sourceDigest === '' ? record.revision : task.revision;
      await pass.note(record.id, {
        ...ABSENT,
        revision,
        sourceDigest: '',
        removal: { state: 'Retiring', message: kept },
      });
      return;
    }
    const report = pass.absorb(record.id, await stages.prune(task));
    const recheckAt = report?.recheckAt ?? Infinity;
    if (!report?.record?.removal) prunes.clear(record.id);
    else if (recheckAt <= Date.now()) prunes.backOff(record.id, subject);
    else prunes.putOff(record.id, subject, recheckAt);
  } catch (error) {
    if (pass.signal.aborted) return;
    prunes.backOff(record.id, subject);
    await pass.reread(record.id);
    await pass.note(record.id, {
      ...(removal.removed && ABSENT),
      removal: { state: 'Failed', message: messageOf(error) },
    });
  }
}
