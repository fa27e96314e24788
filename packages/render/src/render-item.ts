import { setTimeout as sleep } from 'node:timers/promises';
import { apiVersionsOf, isCrd, type JsonObject, type KubeObject, sameJson } from '@tenantry/model';
import type { YamlParser } from '@tenantry/parser';
import { type Calls, callsWith } from './chart/calls.ts';
import { rewriteTemplates } from './chart/rewrite.ts';
import type { PackedChart, RenderProblem } from './chart/types.ts';
import { inOwnWorkspace, type Workspace } from './chart/workspace.ts';
import { withStoredChecksums } from './helm/checksums.ts';
import { explainError } from './helm/errors.ts';
import type { Helm } from './helm/helm.ts';
import { answering, findingCrds, findingSecrets, unansweredCallIn } from './helm/lookup-answers.ts';
import type { TemplateResult } from './helm/lookup.ts';
import { readOutput } from './helm/output.ts';
import { atRevision } from './helm/revision.ts';
import { serving } from './helm/served-apis.ts';
import { withPatches } from './helm/post-render.ts';
import type { Programs } from './programs.ts';
import { changedFieldsOf } from './random/changed-fields.ts';
import { withStoredValues } from './random/stored.ts';
import type { ChartOutput, RenderBatch, RenderItem, RenderResult } from './renderer-types.ts';

/** What the items of one batch share. */
interface Tools {
  helm: Helm;
  programs: Programs;
  parser: YamlParser;
  batch: RenderBatch;
  /** Where the batch's chart is on disk, if it is. */
  workspace: Workspace | undefined;
  calls: Calls;
  kubeconfig: string | undefined;
}

/** Ends all the renders of an item, as none can do without the answer. */
class UnansweredLookup extends Error {
  constructor(
    readonly call: string,
    readonly problems: RenderProblem[],
  ) {
    super('a lookup has no answer');
  }
}

export async function renderItem(item: RenderItem, tools: Tools): Promise<RenderResult> {
  if (item.problems) return { status: 'refused', problems: item.problems };
  try {
    return await renderChart(item, await withOwnCrds(item, tools));
  } catch (error) {
    if (!(error instanceof UnansweredLookup)) throw error;
    return { status: 'refused', problems: error.problems, unanswered: error.call };
  }
}

async function renderChart(item: RenderItem, tools: Tools): Promise<RenderResult> {
  const { state } = item;
  const call = state?.lookup === 'withheld' ? await firstLookupOf(item, tools) : undefined;
  const result = await renderTwice(item, tools);
  if (!state || !call) return result;

  // On an upgrade, many charts insist on finding the passwords that they have made.
  const isRetried = result.status === 'refused' && state.isUpgrade;
  const retry = isRetried ? await renderTwice({ ...item, state: { ...state, isUpgrade: false } }, tools) : result;
  if (retry.status === 'rendered') return { ...retry, warnings: [...retry.warnings, call] };
  if (retry.status === 'failed') return retry;
  return { ...retry, problems: retry.problems.map((problem) => ({ ...problem, followsLookup: true })) };
}

/** Helm installs `crds/` before it renders, so the chart finds those kinds served, and can look them up. */
async function withOwnCrds(item: RenderItem, tools: Tools): Promise<Tools> {
  const { batch, calls } = tools;
  const looksUp = item.state?.lookup === 'cluster' && calls.lookupInTemplates;
  const asks = batch.capabilities !== undefined && calls.apis;
  if (!calls.crds || item.skipsCrds || (!asks && !looksUp)) return tools;
  const plain = { ...item, state: undefined, patches: undefined };
  const found = await renderWith(await withoutTemplates(batch.chart), plain, tools);
  const crds = outputOf(found)?.objects.filter(isCrd) ?? [];
  const served = batch.capabilities?.apiVersions ?? [];
  const apiVersions = [...new Set([...served, ...crds.flatMap(apiVersionsOf)])];
  if (!looksUp && apiVersions.length === served.length) return tools;
  const capabilities = batch.capabilities && { ...batch.capabilities, apiVersions };
  const told = asks ? serving(batch.chart, apiVersions) : batch.chart;
  const chart = looksUp ? await findingCrds(told, crds) : told;
  return { ...tools, batch: { ...batch, capabilities, chart }, workspace: undefined };
}

/** A warning, unless these values never make the chart call `lookup`. */
async function firstLookupOf(item: RenderItem, tools: Tools): Promise<RenderProblem | undefined> {
  const message = 'lookup finds nothing in a check or a preview, so the objects that are applied may differ';
  const warning = { code: 'lookup-withheld', message };
  if (!item.isTenant && callsWith(tools.calls, item.values).lookupInData) return warning;
  try {
    const state = item.state && { ...item.state, answers: [] };
    return (await renderWith(tools.batch.chart, { ...item, state }, tools)).status === 'failed' ? warning : undefined;
  } catch (error) {
    if (!(error instanceof UnansweredLookup)) throw error;
    return { ...warning, chartFile: error.problems[0]?.chartFile };
  }
}

/** Renders once, and a second time if that could give something else. */
async function renderTwice(item: RenderItem, tools: Tools): Promise<RenderResult> {
  const { namespace, values, secondRenderValues, state } = item;
  const restored = state?.restored ?? [];
  const chart = restored.length > 0 ? await findingSecrets(tools.batch.chart, restored, namespace) : tools.batch.chart;
  const first = await renderWith(chart, item, tools);
  const { clock, random } = callsWith(tools.calls, values);
  if (first.status !== 'rendered' || (!secondRenderValues && !clock && !random)) return first;

  // Most times are printed in whole seconds.
  if (clock) await sleep(1010 - (Date.now() % 1000));
  const later = await renderWith(chart, { ...item, values: secondRenderValues ?? values }, tools);
  if (later.status !== 'rendered') return later;
  if (sameJson([later.objects, later.hooks], [first.objects, first.hooks])) return first;

  const renderOf = async (variant: PackedChart, given: JsonObject = values): Promise<ChartOutput | undefined> =>
    outputOf(await renderWith(variant, { ...item, values: given }, tools));
  const { output, outdated } = await withStoredValues(chart, first, { values, namespace, ...state }, renderOf);
  // A further render may fall in the same second as the later one, and their times would then pass for fixed.
  const second = output !== first && !secondRenderValues ? first : later;
  const secondRender = { objects: second.objects, hooks: second.hooks };
  const renderFinding = async (made: KubeObject[]): Promise<ChartOutput | undefined> =>
    renderOf(await findingSecrets(tools.batch.chart, [...made, ...restored], namespace));
  const objects =
    state?.lookup === 'cluster' ? await withStoredChecksums(output, second, renderFinding) : output.objects;
  const result = { ...first, ...output, objects, secondRender };
  const inputs = state?.earlier && { earlier: state.earlier, current: { values } };
  const changed = inputs ? await changedFieldsOf(chart, { first: result, second }, inputs, renderOf) : [];
  return { ...result, changed: [...outdated, ...changed] };
}

/** Undefined if Helm refuses. A crash must not pass for that. */
function outputOf(result: RenderResult): ChartOutput | undefined {
  if (result.status === 'failed' && !result.isRefusal) throw new Error(result.message);
  return result.status === 'rendered' ? result : undefined;
}

/** `variant` is the batch's chart, or a copy with changes. */
async function renderWith(variant: PackedChart, item: RenderItem, tools: Tools): Promise<RenderResult> {
  const { name, namespace, values, state, secrets = [] } = item;
  const { helm, batch } = tools;
  const answers = state?.lookup === 'off' ? undefined : state?.answers;
  const needsCluster = state?.lookup === 'cluster' && !answers;
  const kubeconfig = needsCluster ? tools.kubeconfig : undefined;
  if (needsCluster && !kubeconfig) return { status: 'failed', message: 'lookup has no cluster here' };
  const request = { release: name, namespace, values, isUpgrade: state?.isUpgrade, capabilities: batch.capabilities };
  const renderCrds = async (): Promise<TemplateResult> =>
    inOwnWorkspace(await withoutTemplates(variant), (workspace) =>
      helm.template({ ...request, workspace, isUpgrade: false }),
    );
  const cluster = kubeconfig === undefined ? undefined : { kubeconfig, renderCrds };
  const template = (workspace: Workspace): Promise<TemplateResult> => helm.template({ ...request, workspace, cluster });
  const chart = atRevision(answers ? await answering(variant, answers, item) : variant, state?.revision ?? 1);
  const result = await (chart === batch.chart && tools.workspace
    ? template(tools.workspace)
    : inOwnWorkspace(chart, template));
  if (result.status === 'rendered')
    return withPatches(await readOutput(result.output, namespace, tools.parser), item, tools);
  if (result.status === 'failed') return result;
  const problems = explainError(result.error, batch.chart, values, secrets);
  const call = answers && unansweredCallIn(result.error);
  if (call) throw new UnansweredLookup(call, problems);
  // What the cluster holds may change, so this is worth a retry.
  if ((kubeconfig ?? answers?.[0]) && problems.some(({ code }) => code === 'template-error'))
    return { status: 'failed', message: problems.map(describe).join('; '), isRefusal: true };
  return { status: 'refused', problems };
}

function withoutTemplates(chart: PackedChart): Promise<PackedChart> {
  return rewriteTemplates(chart, () => '');
}

function describe({ chartFile, message }: RenderProblem): string {
  return chartFile ? `${chartFile.path}:${chartFile.line}: ${message}` : message;
}
