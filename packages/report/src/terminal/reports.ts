import {
  type Change,
  count,
  describeLocation,
  describeRef,
  type Diagnostic,
  isError,
  isTroubled,
  type Preview,
  PRUNE_TRAILER,
  type Result,
  summarize,
  type UnitResult,
} from '@tenantry/model';
import { oneLine, printable } from '../printable.ts';
import { describeAction, tallyActions } from '../runs.ts';
import { tallyChanges, type Tense, verbOf, VERBS } from '../verbs.ts';
import { NOT_COMPARED, paragraphs, shortRevision, tallyStates } from '../wording.ts';
import { yamlDiff } from '../yaml-diff.ts';
import type { Colors } from './colors.ts';
import { formatDiagnostics } from './diagnostics.ts';
import { formatDrift } from './drift.ts';
import { formatPlan, formatRollouts } from './rollouts.ts';
import { type Column, unitTable } from './table.ts';

/** Units that are not Ready are always listed. */
const MOST_READY_LISTED = 30;

export function formatCheck({ units, diagnostics }: Result, colors: Colors): string {
  return paragraphs(
    briefTable(units, [messageColumn(diagnostics)], colors),
    formatDiagnostics(diagnostics, colors),
    summary([`Checked ${count(units.length, 'unit')}: ${tallyProblems(diagnostics, units) || 'no problems'}`], colors),
  );
}

export function formatDiff(result: Result, colors: Colors): string {
  const diffs = result.units.map((unit) => unitDiff(unit, colors));
  return paragraphs(...diffs, changeReport(result, 'planned', colors));
}

export function formatPreview(preview: Preview, colors: Colors): string {
  const { units, conflicts, unconfirmed, offline } = preview;
  const base = shortRevision(preview.base);
  if (conflicts.length > 0) {
    return paragraphs(
      conflicts.map((path) => `${colors.red('conflict:')} ${oneLine(path)}\n`).join(''),
      summary(
        [`Nothing was planned: merge or rebase on ${base}, and resolve ${count(conflicts.length, 'conflict')}`],
        colors,
      ),
    );
  }

  const own = units.map((unit) => ({ ...unit, changes: unit.changes.filter((change) => !change.drift) }));
  const drifted = units.map((unit) => ({ ...unit, changes: unit.changes.filter((change) => change.drift) }));
  const drift = drifted.flatMap((unit) => unit.changes);
  const notes = [
    drift.length > 0 && `The merge also corrects drift: ${tallyChanges(drift, 'planned')}`,
    unconfirmed.length > 0 && `To confirm the removal, give a commit the trailer "${PRUNE_TRAILER.line}"`,
    offline && `Compared with the render of ${base}; no cluster was asked`,
  ];
  return paragraphs(
    ...own.map((unit) => unitDiff(unit, colors)),
    ...drifted.map((unit) => unitDiff({ ...unit, id: `${unit.id} (drift)` }, colors)),
    formatPlan(preview.rollout, colors),
    changeReport({ ...preview, units: own }, 'planned', colors) + (notes.some(Boolean) ? summary(notes, colors) : ''),
  );
}

export function formatApply(result: Result, colors: Colors): string {
  return changeReport(result, 'done', colors);
}

export function formatStatus(instanceName: string | undefined, result: Result, colors: Colors): string {
  const { units, diagnostics, rollouts } = result;
  const columns: Column[] = [
    { heading: 'REVISION', text: (unit) => shortRevision(unit.revision ?? '') },
    { heading: 'OBJECTS', text: (unit) => String(unit.objects?.length ?? '') },
    messageColumn(diagnostics),
  ];
  const closing = instanceName ? `Instance ${instanceName}: ${tallyStates(units)}` : 'This cluster records no units';
  return paragraphs(
    unitTable([...units.filter(isReady), ...units.filter((unit) => !isReady(unit))], columns, colors),
    formatDrift(units, colors),
    formatRollouts(rollouts, colors),
    formatDiagnostics(diagnostics, colors),
    summary([closing], colors),
  );
}

function changeReport({ units, diagnostics, rollouts }: Result, tense: Tense, colors: Colors): string {
  const changes = units.flatMap((unit) => unit.changes);
  const listed = units.filter((unit) => hasChanges(unit) || !isReady(unit) || unit.message !== '');
  const changesColumn: Column = { heading: 'CHANGES', text: (unit) => tallyChanges(unit.changes, tense) };
  const notices = changes.filter(deservesNotice).map((change) => describeChange(change, tense, colors));
  const changed = `${units.filter(hasChanges).length} of ${count(units.length, 'unit')}`;
  const actions = units.flatMap((unit) => {
    const action = describeAction(unit);
    return action ? `${colors.bold(colors.cyan(`> ${oneLine(unit.id)}`))}: ${oneLine(action)}\n` : [];
  });
  const unchanged = actions.length > 0 ? 'No changes to objects' : 'No changes';
  const sentences = [
    changes.length > 0 ? `${tallyChanges(changes, tense)}, in ${changed}` : unchanged,
    tallyActions(units),
    tense === 'done' || changes.length === 0 || !units.every(isReady) ? units.length > 0 && tallyStates(units) : false,
    tallyProblems(diagnostics),
  ];
  return paragraphs(
    briefTable(listed, [changesColumn, messageColumn(diagnostics)], colors),
    [...notices, ...actions].join(''),
    formatRollouts(rollouts, colors),
    formatDiagnostics(diagnostics, colors),
    summary(sentences, colors),
  );
}

function unitDiff({ id, changes }: UnitResult, colors: Colors): string {
  const paints: Record<string, (text: string) => string> = { '+': colors.green, '-': colors.red, '@': colors.cyan };
  // The others are in the list of notices, and there is no more to say of them here.
  const shown = changes.filter((change) => change.before ?? change.after ?? change.fields ?? !deservesNotice(change));
  if (shown.length === 0) return '';
  const diffs = shown.map((change) => {
    const lines = yamlDiff(change).map((line) => `  ${(paints[line.charAt(0)] ?? String)(printable(line))}\n`);
    return describeChange(change, 'planned', colors) + lines.join('');
  });
  return `${colors.bold(`=== ${oneLine(id)}`)}\n${diffs.join('\n')}`;
}

/** What needs attention comes last, so that it stays on the screen. */
function briefTable(units: readonly UnitResult[], columns: readonly Column[], colors: Colors): string {
  const quiet = units.filter((unit) => isReady(unit) && unit.message === '');
  const notable = units.filter((unit) => !isReady(unit) || unit.message !== '');
  const table = unitTable([...quiet.slice(0, MOST_READY_LISTED), ...notable], columns, colors);
  const hidden = quiet.length - MOST_READY_LISTED;
  return hidden > 0 ? `${table}${colors.dim(`and ${hidden} more, all Ready; -o json lists every unit`)}\n` : table;
}

/** A message that only repeats a diagnostic points to it. */
export function messageColumn(diagnostics: readonly Diagnostic[]): Column {
  const pointers = new Map(diagnostics.map((each) => [summarize([each]), `see ${describeLocation(each)}`]));
  return {
    heading: 'MESSAGE',
    text: ({ message }) => pointers.get(message.replace(/ \(and \d+ more\)$/, '')) ?? message,
  };
}

/** Where no error tells that something is wrong, those of `units` that are Blocked or Failed do. */
export function tallyProblems(diagnostics: readonly Diagnostic[], units: readonly UnitResult[] = []): string {
  const errors = diagnostics.filter(isError).length;
  const warnings = diagnostics.length - errors;
  const troubled = units.filter(isTroubled);
  const faults = errors > 0 ? count(errors, 'error') : troubled.length > 0 && tallyStates(troubled);
  return [faults, warnings && count(warnings, 'warning')].filter(Boolean).join(', ');
}

export function summary(sentences: readonly (string | false)[], colors: Colors): string {
  return `${colors.bold(oneLine(`${sentences.filter(Boolean).join('. ')}.`))}\n`;
}

function hasChanges(unit: UnitResult): boolean {
  return unit.changes.length > 0;
}

function isReady(unit: UnitResult): boolean {
  return unit.state === 'Ready';
}

/** Anything but a plain creation or update. */
function deservesNotice(change: Change): boolean {
  return !['create', 'update'].includes(verbOf(change));
}

/** `- delete Namespace shop (after a grace of 24h; loses everything in it)` */
function describeChange(change: Change, tense: Tense, colors: Colors): string {
  const words = VERBS[verbOf(change)];
  const notes = [
    change.adopted && 'it existed, and no unit owned it',
    change.fields && NOT_COMPARED,
    change.replaced && 'deleted and created again, as an immutable field changes',
    change.unvalidated && 'not validated, as it needs another part of this change',
    change.grace && `after a grace of ${change.grace}`,
    change.loses && `loses ${change.loses}`,
  ].filter(Boolean);
  const headline = colors[words.color](`${words.sign} ${words[tense]} ${oneLine(describeRef(change))}`);
  return `${colors.bold(headline)}${notes.length > 0 ? ` (${oneLine(notes.join('; '))})` : ''}\n`;
}
