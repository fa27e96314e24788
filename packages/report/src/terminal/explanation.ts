import {
  clip,
  describeRef,
  describeSuspension,
  type ExplainedValue,
  type Explanation,
  type Json,
  MASK,
  type Setting,
  stringifyJson,
  type UnitCondition,
} from '@tenantry/model';
import { oneLine } from '../printable.ts';
import { shortRevision, someOf } from '../wording.ts';
import type { Colors } from './colors.ts';
import { formatDiagnostics } from './diagnostics.ts';
import { describeOutcome } from './drift.ts';
import { STATE_COLORS } from './table.ts';

/** `-o json` has every value whole. */
const LONGEST_VALUE = 100;
/** A longer setting pushes out only its own line. */
const WIDEST_SETTING = 64;
const MOST_OBJECTS_NAMED = 10;

/** The values come first, and the state last, where the eye lands. */
export function formatExplanation(explanation: Explanation, colors: Colors): string {
  const { layers, values, diagnostics, next } = explanation;
  const ofLayers = layers.map((layer) =>
    layerText(
      layer,
      values.filter((value) => value.layer === layer),
      colors,
    ),
  );
  const steps = next.length > 0 ? `${colors.bold('Next')}\n${next.map((step) => `  ${oneLine(step)}\n`).join('')}` : '';
  return [...ofLayers, stateText(explanation, colors), formatDiagnostics(diagnostics, colors), steps]
    .filter(Boolean)
    .join('\n');
}

function layerText(layer: string, values: readonly ExplainedValue[], colors: Colors): string {
  // An empty map that no file holds is only there for later layers to write into.
  const rows = values
    .filter(({ file, value, overrides }) => file !== undefined || overrides.length > 0 || valueText(value) !== '{}')
    .map((value) => ({ ...value, setting: oneLine(`${pathText(value.path)}: ${valueText(value.value)}`) }));
  if (rows.length === 0) return '';
  const width = rows.reduce(
    (most, { setting: { length } }) => (length > WIDEST_SETTING ? most : Math.max(most, length)),
    0,
  );
  const lines = rows.map((row) => {
    const losers = row.overrides.map((loser) => `${valueText(loser.value)} (${placeOf(loser) || loser.layer})`);
    const origin = [placeOf(row), losers.length > 0 && `overrides ${losers.join(' and ')}`].filter(Boolean).join(', ');
    return origin ? `  ${row.setting.padEnd(width)}  ${colors.dim(oneLine(origin))}\n` : `  ${row.setting}\n`;
  });
  return `${colors.bold(`From ${oneLine(layer)}`)}\n${lines.join('')}`;
}

function stateText(explanation: Explanation, colors: Colors): string {
  const { dependsOn, waitsFor, unhealthy, drift, run, retiring, notes } = explanation;
  const suspension = describeSuspension(explanation.suspension, explanation.suspendedInGit);
  const facts: Record<string, (string | undefined)[]> = {
    'Defined at': [placeOf(explanation)],
    Cluster: [syncText(explanation)],
    'Depends on': [dependsOn.join(', ')],
    'Waits for': waitsFor.map(
      (other) => `${other.id}, which is ${other.state}${other.message && `: ${other.message}`}`,
    ),
    Unhealthy: unhealthy.map((object) => `${describeRef(object)}: ${object.message}`),
    Suspension: [explanation.message.includes(suspension) ? '' : suspension],
    Drift: drift.map((each) => `${each.seenAt}  ${describeOutcome(each)}`),
    'Last run': (run?.failures ?? []).map(({ task, host, message, source }) => {
      return `task "${task}"${source ? ` (${placeOf(source)})` : ''} failed on ${host}: ${message}`;
    }),
    Retiring: [someOf((retiring?.objects ?? []).map(describeRef), MOST_OBJECTS_NAMED)],
    Deadline: [retiring?.deleteAt],
    Note: notes,
  };
  const lines = Object.entries(facts).flatMap(([label, texts]) =>
    texts
      .flatMap((text) => (text ? oneLine(text) : []))
      .map((text, index) => `  ${colors.dim((index === 0 ? label : '').padEnd(10))}  ${text}\n`),
  );
  return `${headline(explanation, colors)}\n${lines.join('')}`;
}

function headline({ id, state, message }: UnitCondition, colors: Colors): string {
  const name = colors.bold(oneLine(id));
  const unitStatus =
    state === 'Unknown' ? `The state of ${name} is unknown` : `${name} is ${colors[STATE_COLORS[state]](state)}`;
  return `${unitStatus}${message && `: ${oneLine(message)}`}`;
}

function syncText({ cluster, revision, diagnostics }: Explanation): string | undefined {
  if (!cluster) return undefined;
  const [theirs, ours] = [shortRevision(cluster.revision ?? ''), shortRevision(revision)];
  const isUnread = diagnostics.some(({ code }) => code === 'source-unreadable' || code === 'invalid-source');
  if (cluster.sync === 'removed' && isUnread)
    return `has the unit as it was at ${theirs}, and its repository cannot be read here`;
  return {
    same: `agrees with this source; the unit last changed at ${theirs}`,
    differs: `has the unit as it was at ${theirs}, and this source (${ours}) differs from that`,
    new: `has not seen the unit, which this source (${ours}) has`,
    removed: `has the unit as it was at ${theirs}, and this source (${ours}) does not have it`,
  }[cluster.sync];
}

function placeOf({ file, line }: Pick<Setting, 'file' | 'line'>): string {
  return file === undefined ? '' : `${file}:${line ?? 1}`;
}

function pathText(path: readonly string[]): string {
  return path
    .map((key, index) => (/^[\w*-]+$/.test(key) ? `${index > 0 ? '.' : ''}${key}` : `[${JSON.stringify(key)}]`))
    .join('');
}

function valueText(value: Json): string {
  return value === MASK ? MASK : clip(stringifyJson(value), LONGEST_VALUE);
}
