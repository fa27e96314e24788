import {
  commitOfRollout,
  count,
  describeSuspension,
  type Diagnostic,
  groupBy,
  isError,
  isTroubled,
  isUnresolved,
  type Preview,
  type Result,
  type Rollout,
  type UnitResult,
} from '@tenantry/model';
import { type InstanceReport, sharedDiagnostics } from '../fleet.ts';
import { oneLine } from '../printable.ts';
import { paragraphs, shortRevision, someOf, tallyStates } from '../wording.ts';
import type { Colors } from './colors.ts';
import { formatDiagnostics } from './diagnostics.ts';
import { messageColumn, summary, tallyProblems } from './reports.ts';
import { formatRollouts } from './rollouts.ts';
import { type Column, table, unitTable } from './table.ts';

const MOST_NAMED = 5;
const INSTANCE: Column<InstanceReport> = { heading: 'INSTANCE', text: ({ instance }) => instance };

export function formatFleetCheck(reports: readonly InstanceReport[], colors: Colors): string {
  const diagnostics = diagnosticsOf(reports);
  const units = unitsOf(reports);
  const subject = `${count(reports.length, 'instance')} with ${count(units.length, 'unit')}`;
  return paragraphs(
    table(reports, [INSTANCE, { heading: 'PATH', text: ({ path }) => path }, unitsColumn(colors)], colors),
    troubledUnits(reports, colors),
    formatDiagnostics(diagnostics, colors),
    summary([`Checked ${subject}: ${tallyProblems(diagnostics, units) || 'no problems'}`], colors),
  );
}

export function formatFleetStatus(reports: readonly InstanceReport[], colors: Colors): string {
  const columns: Column<InstanceReport>[] = [
    INSTANCE,
    { heading: 'REVISION', text: ({ result }) => shortRevision(result?.revision ?? '') },
    unitsColumn(colors),
    { heading: 'ROLLOUT', text: ({ result }) => (result?.rollouts ?? []).map(describeRollout).join(', ') },
  ];
  return paragraphs(
    table(reports, columns, colors),
    ...sections(reports, ({ rollouts }) => formatRollouts(rollouts, colors), colors),
    troubledUnits(reports, colors),
    formatDiagnostics(diagnosticsOf(reports), colors),
    failures(reports, colors),
    summary([`${count(reports.length, 'instance')}: ${tallyStates(unitsOf(reports))}`, unaskedOf(reports)], colors),
  );
}

/** `format` gives one instance's part. Instances whose parts are equal share one. */
export function formatFleetDiff<Found extends Result & Partial<Preview>>(
  reports: readonly InstanceReport<Found>[],
  remarks: readonly { instance: string; summary: string }[],
  format: (result: Found, colors: Colors) => string,
  colors: Colors,
): string {
  const diagnostics = diagnosticsOf(reports);
  const changed = reports.filter(({ result }) => result?.units.some(({ changes }) => changes.length > 0));
  const conflicts = new Set(reports.flatMap(({ result }) => result?.conflicts ?? [])).size;
  const closing =
    conflicts > 0
      ? `Nothing was planned: ${count(conflicts, 'conflict')}`
      : `Objects change in ${changed.length} of ${count(reports.length, 'instance')}`;
  return paragraphs(
    ...sections(reports, (result) => format(withoutDiagnostics(result), colors), colors),
    remarks.map((remark) => `${oneLine(`${remark.instance}: ${remark.summary}`)}\n`).join(''),
    formatDiagnostics(diagnostics, colors),
    failures(reports, colors),
    summary([closing, tallyProblems(diagnostics, unitsOf(reports)), unaskedOf(reports)], colors),
  );
}

function unitsColumn(colors: Colors): Column<InstanceReport> {
  return {
    heading: 'UNITS',
    text: ({ result }) => (result ? tallyStates(result.units) : 'not asked'),
    paint({ result }) {
      if (!result) return colors.red;
      const { units, diagnostics, rollouts = [] } = result;
      if (units.some(isTroubled) || diagnostics.some(isError) || rollouts.some(({ state }) => state === 'Halted'))
        return colors.red;
      return units.length > 0 && units.every(isWell) ? colors.green : colors.cyan;
    },
  };
}

function unitsOf(reports: readonly InstanceReport[]): UnitResult[] {
  return reports.flatMap(({ result }) => result?.units ?? []);
}

function isWell({ state, message, suspension, drift = [] }: UnitResult): boolean {
  // Only the message tells of a suspension in git.
  const isSuspended = suspension !== undefined || message.includes(describeSuspension(undefined, true));
  return state === 'Ready' && !isSuspended && !drift.some(isUnresolved);
}

function describeRollout(rollout: Rollout): string {
  const wave = rollout.begun > 0 ? ` in wave ${rollout.begun} of ${rollout.waves.length}` : '';
  return `${shortRevision(commitOfRollout(rollout))} ${rollout.state}${wave}`;
}

function sections<Found extends Result & Partial<Preview>>(
  reports: readonly InstanceReport<Found>[],
  format: (result: Found) => string,
  colors: Colors,
): string[] {
  const parts = reports.map(({ instance, result }) => ({ instance, text: result ? format(result) : '' }));
  return Array.from(
    groupBy(parts, ({ text }) => text),
    ([text, group]) =>
      text && `${colors.bold(oneLine(`# ${group.map(({ instance }) => instance).join(', ')}`))}\n${text}`,
  );
}

/** Those that are neither well nor waiting for a rollout, which is shown. Equal ones share a row. */
function troubledUnits(reports: readonly InstanceReport[], colors: Colors): string {
  const found = reports.flatMap(({ instance, result }) => {
    const inWaves = new Set(result?.rollouts?.flatMap(({ waves }) => waves.flat()));
    return (result ? withoutDiagnostics(result).units : [])
      .filter((unit) => !isWell(unit) && !(unit.state === 'Waiting' && inWaves.has(unit.id)))
      .map((unit) => ({ instance, unit }));
  });
  const groups = groupBy(found, ({ unit }) => [unit.id, unit.state, unit.message].join('\n'));
  const rows = new Map(Array.from(groups.values(), (group) => [group[0].unit, group.map(({ instance }) => instance)]));
  const columns: Column[] = [
    { heading: 'IN', text: (unit) => someOf(rows.get(unit) ?? [], MOST_NAMED) },
    { heading: 'MESSAGE', text: ({ message }) => message },
  ];
  return unitTable([...rows.keys()], columns, colors);
}

/** Its units point to them. */
function withoutDiagnostics<Found extends Result>(result: Found): Found {
  const column = messageColumn(result.diagnostics);
  return { ...result, units: result.units.map((unit) => ({ ...unit, message: column.text(unit) })), diagnostics: [] };
}

function diagnosticsOf(reports: readonly InstanceReport[]): Diagnostic[] {
  return sharedDiagnostics(reports).map(({ fault, instances }) =>
    instances.length === reports.length
      ? fault
      : { ...fault, message: `in ${someOf(instances, MOST_NAMED)}: ${fault.message}` },
  );
}

function failures(reports: readonly InstanceReport[], colors: Colors): string {
  const lines = reports.map(({ instance, failure }) =>
    failure === undefined ? '' : `${colors.red('error:')} ${oneLine(`${instance} could not be asked: ${failure}`)}\n`,
  );
  return lines.join('');
}

function unaskedOf(reports: readonly InstanceReport[]): string | false {
  const names = reports.filter(({ result }) => !result).map(({ instance }) => instance);
  return names.length > 0 && `Not asked: ${someOf(names, MOST_NAMED)}`;
}
