import {
  commitOfRollout,
  compareText,
  describeDrift,
  describeLocation,
  digestOf,
  isUnresolved,
  type JsonObject,
  memoized,
  objectKey,
  type Result,
  type Rollout,
  ROLLOUTS_FILE,
  type RunSummary,
  type UnitResult,
  writeYaml,
} from '@tenantry/model';
import { markdownLink, markdownTable, markdownText, withoutReferences } from './markdown.ts';
import { describeWaveUnits, progressOf } from './rollouts.ts';
import { STATUS_README, statusPathOf } from './status-path.ts';
import { shortRevision, tallyStates } from './wording.ts';

const MOST_LISTED_IN_COMMIT = 50;

/** The status branch's files, by path. They change only when a unit or a rollout does, or for a follower. */
export function statusFiles(
  instanceName: string,
  result: Result,
  held?: string,
  isWanted: (path: string) => boolean = () => true,
  refused?: string,
): Map<string, string> {
  const units = sortedBy(result.units, (unit) => unit.id);
  const files = new Map([[STATUS_README, readme(instanceName, units, result.rollouts, held, refused)]]);
  const rollouts = rolloutsFileOf(result);
  if (rollouts && isWanted(ROLLOUTS_FILE)) files.set(ROLLOUTS_FILE, writeYaml(rollouts));
  for (const unit of units) {
    const path = statusPathOf(unit.id);
    if (isWanted(path)) files.set(path, writeYaml(unitFile(unit)));
  }
  return files;
}

/** An instance that waits for this one must know which commits it has seen. Otherwise the tip would only make commits. */
export function rolloutsFileOf({ revision, rollouts = [], followers }: Result): JsonObject | undefined {
  if (!followers && rollouts.length === 0) return undefined;
  const entries = rollouts.map((rollout) => {
    const { commits, untraced, source, state, message } = rollout;
    const waves = progressOf(rollout).map(({ state, units }) => ({ state, units: units.length }));
    return { commits, ...(untraced && { untraced }), ...(source && { source }), state, message, waves };
  });
  return { ...(followers && { revision }), rollouts: entries };
}

/** Covers all that the status branch says of a unit. */
export const statusDigestOf = memoized((unit: UnitResult): string => digestOf([unit.id, unitFile(unit)]));

export function statusCommitMessage(result: Result, changedPaths: Iterable<string>): string {
  const states = new Map(result.units.map((unit) => [statusPathOf(unit.id), unit.state]));
  const paths = [...changedPaths].filter((path) => path !== STATUS_README && path !== ROLLOUTS_FILE).sort();
  const lines = paths
    .slice(0, MOST_LISTED_IN_COMMIT)
    .map((path) => `${withoutReferences(path.replace(/\.yaml$/, ''))}: ${states.get(path) ?? 'removed'}\n`);
  if (paths.length > lines.length) lines.push(`and ${paths.length - lines.length} more\n`);

  const subject = `Status${result.revision && ` of ${shortRevision(result.revision)}`}: ${tallyStates(result.units)}\n`;
  return lines.length > 0 ? `${subject}\n${lines.join('')}` : subject;
}

function readme(
  instanceName: string,
  units: readonly UnitResult[],
  rollouts: readonly Rollout[] = [],
  held?: string,
  refused?: string,
): string {
  const troubleFirst = units.toSorted(
    (left, right) => Number(left.state === 'Ready') - Number(right.state === 'Ready'),
  );
  const rows = troubleFirst.map(({ id, state, revision = '', message }) => [
    markdownLink(id, statusPathOf(id)),
    state,
    markdownText(shortRevision(revision)),
    markdownText(message),
  ]);
  return [
    `# Status of ${markdownText(instanceName)}\n`,
    ...(held ? [`**Nothing is applied or deleted:** ${markdownText(held)}\n`] : []),
    ...(refused ? [`**The latest commit is not applied:** ${markdownText(refused)}\n`] : []),
    `Tenantry writes this branch, and overwrites edits to its files. In the cluster: ${tallyStates(units)}.\n`,
    ...rollouts.map(rolloutSection),
    markdownTable(['Unit', 'State', 'Revision', 'Message'], rows),
  ].join('\n');
}

function rolloutSection(rollout: Rollout): string {
  const commit = markdownText(shortRevision(commitOfRollout(rollout)));
  const waves = progressOf(rollout).map(
    ({ state, units }, index) => `${index + 1}. ${state}: ${markdownText(describeWaveUnits(units))}\n`,
  );
  return `**The rollout of ${commit} is ${rollout.state}:** ${markdownText(rollout.message)}\n\n${waves.join('')}`;
}

function unitFile({ state, revision = '', message, objects = [], drift = [], run }: UnitResult): JsonObject {
  const refs = sortedBy(objects, objectKey).map(({ apiVersion, kind, namespace, name }) => {
    return { apiVersion, kind, ...(namespace ? { namespace } : {}), name };
  });
  // What has been put back is over, and would only make commits.
  const standing = drift.filter(isUnresolved).map(describeDrift).sort();
  const extras = { ...(run && { run: runEntry(run) }), ...(standing.length > 0 && { drift: standing }) };
  return { state, revision, message, ...extras, objects: refs };
}

function runEntry({ succeeded, counts, failures, error }: RunSummary): JsonObject {
  const failed = failures.map(({ task, host, message, source }) => {
    return { task, host, message, ...(source && { at: describeLocation(source) }) };
  });
  return { succeeded, counts, ...(failed.length > 0 && { failures: failed }), ...(error && { error }) };
}

function sortedBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Item[] {
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((left, right) => compareText(left.key, right.key))
    .map(({ item }) => item);
}
