import { errorAt, manifestKey, warningAt } from '@tenantry/model';
import type { ChartInstall, ReleaseState, RenderContext, Renderer } from '@tenantry/render';
import { installOf } from '../resolved/kind.ts';
import { blockedBy, type ResolvedUnit, withDiagnostics, withFindings } from '../resolved/resolved-unit.ts';
import { treeOf } from '../source/snapshot.ts';
import type { ChartRender } from './chart-renders.ts';
import { asFirstLookedUp, fromHelmRecord, lacksChart, repeatsLookup } from './from-record.ts';
import { readsCluster } from './lookups.ts';
import { type BuildContext, identityOf, resolveUnits } from './resolve-units.ts';
import { hasLookedUp, needsNextRevision, readRevisions } from './revisions.ts';
import { type LookedUp, withUnknownFields } from './unstable/unknown-fields.ts';

/** Makes of rendered objects those that would be written. */
type Settle = (units: readonly ResolvedUnit[]) => Promise<readonly ResolvedUnit[]>;

/**
 * Renders the charts that are due. A release that may be unchanged is first rendered as the revision that is deployed,
 * and as the next one only if that differs. So what `.Release` says never causes an upgrade by itself.
 */
export async function renderUnits(
  units: readonly ResolvedUnit[],
  build: BuildContext,
  settle: Settle,
): Promise<readonly ResolvedUnit[]> {
  const recorded = new Map<string, ResolvedUnit>();
  for (const resolved of units.filter((each) => lacksChart(each) || (!build.base && repeatsLookup(each))))
    recorded.set(
      resolved.unit.id,
      await fromHelmRecord(resolved, build, async (one) => (await settle([one]))[0] ?? one),
    );
  const { readable, revisions } = await readRevisions(units, build);
  const lookedUp = await lookedUpOnBase(readable, build, settle);

  async function renderAll(upgrades: ReadonlySet<string>): Promise<readonly ResolvedUnit[]> {
    const stateOf = (id: string): ReleaseState | undefined => revisions.get(id)?.[upgrades.has(id) ? 'next' : 'first'];
    const settled = await settle(await render(readable, build, stateOf));
    return settled.map((resolved) => {
      const known = lookedUp.get(resolved.unit.id);
      if (known) return withUnknownFields(resolved, known);
      const asRecorded = recorded.get(resolved.unit.id);
      if (!asRecorded) return resolved;
      return lacksChart(resolved) ? asRecorded : asFirstLookedUp(resolved, asRecorded);
    });
  }
  const rendered = await renderAll(new Set());
  const upgrades = rendered.filter((resolved) => needsNextRevision(resolved, revisions.get(resolved.unit.id)));
  return upgrades.length > 0 ? renderAll(new Set(upgrades.map(({ unit }) => unit.id))) : rendered;
}

/** In a preview, by unit id: the releases whose deployed objects were rendered with `lookup`. */
async function lookedUpOnBase(
  proposed: readonly ResolvedUnit[],
  build: BuildContext,
  settle: Settle,
): Promise<Map<string, LookedUp>> {
  const { base } = build;
  const found = new Map<string, LookedUp>();
  const ids = new Set(base && proposed.filter((each) => each.due && hasLookedUp(each)).map(({ unit }) => unit.id));
  if (!base || ids.size === 0) return found;

  const units = new Map([...base.catalog.units].filter(([id]) => ids.has(id)));
  const snapshot = { ...base, catalog: { ...base.catalog, units } };
  const onBase: BuildContext = { ...build, snapshot, isDue: () => true, onProgress: undefined };
  const { readable, revisions } = await readRevisions(await resolveUnits(onBase), onBase);
  for (const rendered of await settle(await render(readable, onBase, (id) => revisions.get(id)?.applied))) {
    const deployed = revisions.get(rendered.unit.id)?.deployed;
    if (deployed) found.set(rendered.unit.id, { base: rendered, deployed });
  }
  return found;
}

async function render(
  units: readonly ResolvedUnit[],
  build: BuildContext,
  stateOf: (id: string) => ReleaseState | undefined,
): Promise<readonly ResolvedUnit[]> {
  const { snapshot, charts, teams, signal, onProgress } = build;
  const requests = units.flatMap((resolved) => {
    const { unit, digest, due, blockingReason, record } = resolved;
    // Between its tries, a chart that could not be applied still wants objects that its record does not show.
    const isNeeded = due || record?.applied === false;
    const install = isNeeded && !blockingReason && !lacksChart(resolved) ? installOf(resolved) : undefined;
    if (!install) return [];
    const run = record?.helm?.run;
    const isUnderWay = run?.digest === digest && !run.failure;
    const tree = treeOf(snapshot, unit);
    return { resolved, install, tree, digest, state: stateOf(unit.id), onlyIfRecent: !due, isUnderWay };
  });
  const secrets = new Map(requests.map(({ resolved }) => [resolved.unit.id, resolved.secrets]));
  const context: BuildContext['renderContext'] = { ...build.renderContext, secretsOf: (id) => secrets.get(id) ?? [] };
  const renders = await charts.of(requests, context, {
    signal,
    onProgress,
    clusterOf: (unit) => teams.clusterOf(unit),
  });

  const rendered = new Map<ResolvedUnit, ResolvedUnit>();
  for (const { resolved, install, tree } of requests) {
    await build.giveWay?.();
    const made = renders.get(resolved.unit.id);
    if (made)
      rendered.set(
        resolved,
        warnIfPartial(await withRender(resolved, install, made, charts.renderer, { ...context, tree })),
      );
  }
  return units.map((resolved) => rendered.get(resolved) ?? resolved);
}

/** The unit with its chart's objects, or with the reason why it has none. */
async function withRender(
  resolved: ResolvedUnit,
  install: ChartInstall,
  { outcome, state }: ChartRender,
  renderer: Renderer,
  context: RenderContext,
): Promise<ResolvedUnit> {
  const { unit } = resolved;
  if (outcome.status === 'failed') {
    const failure = errorAt(unit.source, 'render-failed', `rendering ${unit.id}: ${outcome.message}`);
    return blockedBy(withDiagnostics(resolved, [failure]), {
      state: 'Failed',
      message: failure.message,
      lasting: true,
    });
  }
  const { manifests, hooks, outside, namespaces, secondRender, undecided, diagnostics, empty } = renderer.finish(
    install,
    outcome,
  );
  const checked = withFindings(resolved, diagnostics, { lasting: true });
  if (checked.blockingReason) return checked;
  if (undecided) {
    const message = 'not checked: its chart cannot be rendered without what it reads from the cluster';
    return blockedBy(checked, { state: 'Ready', message, lasting: false });
  }
  const keys = outside.flatMap((index) => manifests[index] ?? []).map(manifestKey);

  const renderedAs = state && {
    revision: state.revision,
    isUpgrade: state.isUpgrade,
    lookup: state.lookup === 'withheld' || readsCluster(state),
    chart: (await identityOf(renderer, install, context)).chartDigest,
  };
  const helm = { ...(await renderer.describe(install, context)), hooks, outside: keys, namespaces, renderedAs };
  const changed = outcome.status === 'rendered' ? outcome.changed : undefined;
  return { ...checked, manifests, helm, secondRender, changed, empty };
}

function warnIfPartial(resolved: ResolvedUnit): ResolvedUnit {
  if (resolved.complete) return resolved;
  const message =
    'some APIs of the cluster do not answer, so nothing of this unit is deleted; see "kubectl get apiservices"';
  return withDiagnostics(resolved, [warningAt(resolved.unit.source, 'partial-discovery', message)]);
}
