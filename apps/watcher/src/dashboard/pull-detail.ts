import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ObjectChange, PreviewedUnit, PullPreview } from '@tenantry/api';
import { type Change, type UnitResult } from '@tenantry/model';
import type { PullEntry } from '@tenantry/pulls';
import { describeAction, fullDiff, previewHeadline } from '@tenantry/report';
import type { Links } from './links.ts';
import { planOf } from './rollouts.ts';

/** A `PullDetail` as JSON, a unit at a time: diffs are made only as fast as the client reads them, and none is kept. */
export async function* pullDetailOf({ summary, made }: PullEntry, links: Links): AsyncGenerator<string> {
  if (!made) {
    yield JSON.stringify(summary);
    return;
  }
  const { base, revision, conflicts, diagnostics, units, unconfirmed, rollout } = made.preview;
  const isOfHead = (file: string): boolean => links.isOfPlatform(file) === (summary.repository === undefined);
  const preview: PullPreview = {
    base,
    time: made.time,
    headline: previewHeadline(made.preview),
    conflicts,
    diagnostics: diagnostics.map((diagnostic) =>
      links.diagnostic(diagnostic, isOfHead(diagnostic.file) ? revision : undefined),
    ),
    rollout: rollout && planOf(rollout),
    units: [],
  };
  const closing = ']}}';
  yield JSON.stringify({ ...summary, preview }).slice(0, -closing.length);
  const waiting = new Set(unconfirmed);
  for (const [index, unit] of units.entries())
    yield (index > 0 ? ',' : '') + JSON.stringify(await previewedUnit(unit, waiting.has(unit.id)));
  yield closing;
}

async function previewedUnit(unit: UnitResult, unconfirmed: boolean): Promise<PreviewedUnit> {
  const changes: ObjectChange[] = [];
  for (const change of unit.changes) {
    // The Lease is renewed on this event loop.
    await nextTurn();
    changes.push(changeOf(unit, change));
  }
  const { id, state, message } = unit;
  return { id, state, message, action: describeAction(unit), unconfirmed: unconfirmed || undefined, changes };
}

/** Fields are picked by name, so that an object's content comes only through the diff. */
function changeOf(unit: UnitResult, change: Change): ObjectChange {
  const { action, apiVersion, kind, namespace, name, adopted, replaced, unvalidated, drift, grace, loses } = change;
  const diff = fullDiff(unit, change);
  return { action, apiVersion, kind, namespace, name, adopted, replaced, unvalidated, drift, grace, loses, diff };
}
