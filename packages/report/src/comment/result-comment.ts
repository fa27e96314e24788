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

export function resultStatusOf(result: MergeResult): { state: 'pending' | 'success' | 'failure'; summary: string } {
  const { units, rollout } = result;
  if (rollout) {
    const summary = clip(`${headlineOf(result)}: ${oneLine(rollout.message)}`, LONGEST_STATUS);
    return { state: rollout.state === 'Halted' ? 'failure' : 'pending', summary };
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
  const [failed, pending] = ['failure', 'pending'].map((wanted) => clusters.filter(({ state }) => state === wanted));
  const units = clusters.flatMap(({ instance, units: own }) => own.map((unit) => unitIn(instance, unit)));
  const halted = clusters.filter(({ rollout }) => rollout?.state === 'Halted');
  const headline =
    halted.length > 0
      ? `The rollout has halted in ${clusterNames(halted)}`
      : failed?.length
        ? `Attention is needed in ${clusterNames(failed)}`
        : pending?.length
          ? `Waiting for ${clusterNames(pending)}`
          : 'Applied and healthy';
  const head = `### ${headline}\n\nCommit ${name(shortRevision(commit))} on ${clusterNames(clusters)}${units.length > 0 ? `: ${tallyStates(units)}` : ''}.\n`;
  const blocks = [
    ...clusterTable(
      'Result',
      clusters.filter(({ rollout }) => !rollout),
    ),
    progressBlock(clusters),
    ...unitBlocks(units),
  ];
  return layOut({ head, blocks, byImportance: blocks, command: name('tenantry status') }, limit);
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
  if (rollout) return rollout.state === 'Halted' ? 'The rollout has halted' : 'Rolling out';
  if (units.some(isTroubled)) return 'Some units need attention';
  if (units.some(({ suspension }) => suspension)) return 'Waiting for suspended units to be resumed';
  if (units.some(({ state }) => state === 'Progressing' || state === 'Waiting')) return 'Rolling out';
  return units.length > 0 ? 'Applied and healthy' : 'Nothing to apply';
}
