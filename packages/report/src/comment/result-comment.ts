import { clip, isTroubled, type Rollout, type UnitResult, type UnitState } from '@tenantry/model';
import { oneLine } from '../printable.ts';
import { tallyChanges } from '../verbs.ts';
import { shortRevision, tallyStates } from '../wording.ts';
import { type ClusterLine, clusterNames, clusterTable, unitIn } from './clusters.ts';
import { namedOf } from './fold.ts';
import { type Block, layOut } from './layout.ts';
import { name } from './names.ts';
import { LONGEST_STATUS } from './preview-status.ts';
import { progressBlock } from './rollouts.ts';
import { unitTable } from './unit-table.ts';

/** How the units that a merged commit affects are doing. */
export interface MergeResult {
  instance: string;
  commit: string;
  units: readonly UnitResult[];
  /** While the commit's is under way. */
  rollout?: Rollout | undefined;
}

const TROUBLES_FIRST: readonly UnitState[] = ['Failed', 'Blocked', 'Progressing', 'Waiting', 'Retiring', 'Ready'];

const HALTED = 'The rollout has halted';
const ATTENTION = 'Some units need attention';
const ROLLING = 'Rolling out';
const SEE_LATER = "see that commit's result";

/** Whether a status says that more is to come. */
export function tellsOfRollout(summary: string): boolean {
  return [HALTED, ROLLING].some((headline) => summary.includes(`${headline}: `));
}

export function describeOvertaken(units: number): string {
  return `A later commit has changed ${units > 0 ? `${units} of its units` : 'its files'} again; ${SEE_LATER}`;
}

export function resultStatusOf(result: MergeResult): { state: 'pending' | 'success' | 'failure'; summary: string } {
  const { units, rollout } = result;
  if (rollout) {
    const isHalted = rollout.state === 'Halted';
    // A unit can fail without a halt: it may be in no wave, have been promoted past, or still be retried.
    const troubled = units.filter(isTroubled);
    const trouble = troubled.length > 0 && !isHalted ? `${ATTENTION}: ${tallyStates(troubled)}. ` : '';
    const summary = clip(`${trouble}${isHalted ? HALTED : ROLLING}: ${oneLine(rollout.message)}`, LONGEST_STATUS);
    return { state: isHalted || trouble ? 'failure' : 'pending', summary };
  }
  const waits = units.some(({ state, suspension }) => state === 'Progressing' || state === 'Waiting' || suspension);
  const detail = units.length > 0 && tallyStates(units);
  return {
    state: units.some(isTroubled) ? 'failure' : waits ? 'pending' : 'success',
    summary: clip([headlineOf(result), detail].filter(Boolean).join(': '), LONGEST_STATUS),
  };
}

export function resultComment(result: MergeResult, { limit }: { limit: number }): string {
  const { instance, commit, units } = result;
  const head = [
    `### ${headlineOf(result)}\n`,
    `Commit ${name(shortRevision(commit))} on ${name(instance)}${units.length > 0 ? `: ${tallyStates(units)}` : ''}.\n`,
  ].join('\n');
  const blocks = [progressBlock([result]), ...unitBlocks(units)];
  return layOut({ head, blocks, byImportance: blocks, command: name('tenantry status') }, limit);
}

export interface ClusterResult extends ClusterLine {
  state: ReturnType<typeof resultStatusOf>['state'];
  /** Empty where only the summary is known. */
  units: readonly UnitResult[];
  rollout?: Rollout | undefined;
}

/** One comment for all the instances that a merged commit affects. */
export function fleetResultComment(
  commit: string,
  clusters: readonly ClusterResult[],
  { limit }: { limit: number },
): string {
  const units = clusters.flatMap(({ instance, units: own }) => own.map((unit) => unitIn(instance, unit)));
  const head = `### ${fleetHeadlineOf(clusters)}\n\nCommit ${name(shortRevision(commit))} on ${clusterNames(clusters)}${units.length > 0 ? `: ${tallyStates(units)}` : ''}.\n`;
  const blocks = [
    ...clusterTable(
      'Result',
      clusters.filter(({ rollout }) => !rollout),
    ),
    progressBlock(clusters),
    ...unitBlocks(units),
  ];
  return layOut({ head, blocks, byImportance: blocks, command: name('tenantry status --all') }, limit);
}

function fleetHeadlineOf(clusters: readonly ClusterResult[]): string {
  const overtaken = clusters.filter(({ summary }) => summary.endsWith(SEE_LATER));
  const others = clusters.filter((cluster) => !overtaken.includes(cluster));
  const headlines: [string, ClusterResult[]][] = [
    [`${HALTED} in`, others.filter(({ rollout }) => rollout?.state === 'Halted')],
    ['Attention is needed in', others.filter(({ state }) => state === 'failure')],
    ['Waiting for', others.filter(({ state }) => state === 'pending')],
    ['Overtaken by a later commit in', overtaken],
  ];
  const found = headlines.find(([, { length }]) => length > 0);
  return found ? `${found[0]} ${clusterNames(found[1])}` : 'Applied and healthy';
}

function unitBlocks(units: readonly UnitResult[]): Block[] {
  const rows = units.map((unit) => ({
    unit: namedOf(unit),
    cells: [unit.state, tallyChanges(unit.changes, 'done'), unit.message],
    urgency: TROUBLES_FIRST.indexOf(unit.state),
  }));
  const { shown, rest, names } = unitTable(['Health', 'Changes', 'Message'], rows, 20);
  return [shown, rest, names];
}

function headlineOf({ units, rollout }: MergeResult): string {
  if (rollout?.state === 'Halted') return HALTED;
  if (units.some(isTroubled)) return ATTENTION;
  if (rollout) return ROLLING;
  if (units.some(({ suspension }) => suspension)) return 'Waiting for suspended units to be resumed';
  if (units.some(({ state }) => state === 'Progressing' || state === 'Waiting')) return ROLLING;
  return units.length > 0 ? 'Applied and healthy' : 'Nothing to apply';
}
