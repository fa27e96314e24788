import { clip, isTroubled, type Preview, type UnitResult } from '@tenantry/model';
import { markdownUrlLink } from '../markdown.ts';
import { describeAction } from '../runs.ts';
import { shortRevision } from '../wording.ts';
import { foldChanges } from './changes.ts';
import { type ClusterLine, clusterNames, clusterTable, combined } from './clusters.ts';
import { deletionBlocks } from './deletions.ts';
import { diffBlock } from './diffs.ts';
import { entriesOf } from './entries.ts';
import { type Block, layOut, section } from './layout.ts';
import { name, prose } from './names.ts';
import { effectsOf, headlineOf, previewStatusOf } from './preview-status.ts';
import { failureLines, type FileUrl, warningLines } from './problems.ts';
import { planBlock } from './rollouts.ts';
import { type UnitRow, unitTable } from './unit-table.ts';

export interface PreviewCommentOptions {
  /** In bytes of UTF-8. */
  limit: number;
  fileUrl?: FileUrl;
  /** The page that shows all of it. */
  url?: string;
  /** Markdown for the end. It is never cut. */
  footer?: string;
}

const FLEET_DIFF = 'tenantry diff --all';
const COLUMNS = ['After the merge', 'Create', 'Update', 'Delete', 'Drift'];

/** What a change does to a service's instances. Those that it does not affect are left out. */
export interface FleetPreview {
  previews: readonly Preview[];
  /** Those that it affects, whose cluster could not be asked. */
  unasked: readonly ClusterLine[];
  /** Those that it adds or removes. */
  remarks: readonly ClusterLine[];
}

export function previewComment(preview: Preview, options: PreviewCommentOptions): string {
  return commentOn(preview, options, {
    subject: preview.instance && name(preview.instance),
    clusters: [planBlock([preview])],
  });
}

/** One comment for all, in which equal changes are folded across clusters. */
export function fleetPreviewComment(
  { previews, unasked, remarks }: FleetPreview,
  options: PreviewCommentOptions,
): string {
  const [first, ...others] = previews;
  if (first && others.length + unasked.length + remarks.length === 0) return previewComment(first, options);
  const clusters = clusterTable('Preview', [
    ...unasked.map(({ instance, summary }) => ({ instance, summary: `Could not be asked: ${summary}` })),
    ...remarks,
    ...previews.map((preview) => ({ instance: preview.instance, summary: previewStatusOf(preview).summary })),
  ]);
  const headline =
    unasked.length > 0 ? `Not previewed in full: ${clusterNames(unasked)} could not be asked` : undefined;
  if (first)
    return commentOn(combined([first, ...others]), options, {
      subject: clusterNames(previews),
      clusters: [...clusters, planBlock(previews)],
      headline,
      command: FLEET_DIFF,
    });
  const head = `### ${headline ?? 'Merging changes which clusters are managed'}\n`;
  const comment = {
    head,
    blocks: clusters,
    byImportance: clusters,
    command: name(FLEET_DIFF),
    footer: options.footer,
  };
  return layOut(comment, options.limit);
}

function commentOn(
  preview: Preview,
  { limit, fileUrl, url, footer }: PreviewCommentOptions,
  {
    subject,
    clusters,
    headline = headlineOf(preview),
    command = 'tenantry diff',
  }: { subject: string; clusters: Block[]; headline?: string; command?: string },
): string {
  const entries = entriesOf(preview.units);
  const own = foldChanges(entries.filter(({ change }) => !change.drift));
  const drifted = foldChanges(entries.filter(({ change }) => change.drift));

  const units = unitTable(COLUMNS, preview.units.map(rowOf), 10);
  const [failures, moreFailures] = section('What would fail', 'failure', failureLines(preview, fileUrl));
  const [warnings, moreWarnings] = section('Warnings', 'warning', warningLines(preview, fileUrl), { open: 5 });
  const deletions = deletionBlocks(entries, new Set(preview.unconfirmed));
  const [runs, moreRuns] = section('Plays, watches and hooks', 'run', preview.units.flatMap(actionLine));
  const [changes, moreChanges] = section('Changes', 'change', own.lines, { open: 15 });
  const [drift, moreDrift] = section('Drift that the merge also corrects', 'drift correction', drifted.lines, {
    open: 5,
  });
  const [diffs, driftDiffs] = [diffBlock(own.variants), diffBlock(drifted.variants)];

  const [revision, base] = [preview.revision, preview.base].map((commit) => clip(shortRevision(commit), 100)) as [
    string,
    string,
  ];
  const instance = subject && ` for ${subject}`;
  const method = preview.offline ? ' Two renders were compared, and no cluster was asked.' : '';
  const link = url && markdownUrlLink('The full diff', url);
  return layOut(
    {
      head: `### ${headline}\n\n${effectsOf(preview).join('. ')}. Preview of ${name(revision)} on ${name(base)}${instance}.${method}${link ? ` ${link} is on the dashboard.` : ''}\n`,
      blocks: [
        ...clusters,
        units.shown,
        units.rest,
        units.names,
        failures,
        moreFailures,
        warnings,
        moreWarnings,
        ...deletions,
        runs,
        moreRuns,
        changes,
        moreChanges,
        diffs,
        drift,
        moreDrift,
        driftDiffs,
      ],
      byImportance: [
        ...deletions,
        ...clusters,
        failures,
        runs,
        warnings,
        changes,
        moreRuns,
        drift,
        units.shown,
        moreChanges,
        moreFailures,
        moreDrift,
        diffs,
        driftDiffs,
        moreWarnings,
        units.rest,
        units.names,
      ],
      command: name(`${command} --base ${base}${preview.offline ? ' --offline' : ''}`),
      link,
      footer,
    },
    limit,
  );
}

function actionLine(unit: UnitResult): string[] {
  const action = describeAction(unit);
  return action ? [`- ${name(unit.id)}: ${prose(action)}\n`] : [];
}

function rowOf(unit: UnitResult): UnitRow {
  const actions = unit.changes.map(({ action, drift }) => (drift ? 'drift' : action));
  const counts = ['create', 'update', 'delete', 'drift'].map(
    (column) => actions.filter((action) => action === column).length,
  );
  const isChanged = actions.length > 0 || describeAction(unit) !== undefined;
  const sound = unit.runsBecause === undefined ? (isChanged ? 'Changed' : 'No changes') : 'Runs';
  const cells = [
    unit.state === 'Ready' ? sound : unit.state,
    ...counts.map((amount) => (amount > 0 ? String(amount) : '')),
  ];
  const urgency = [isTroubled(unit), actions.includes('delete'), isChanged, true].indexOf(true);
  return { unit, cells, urgency };
}
