import { type Addons, type CacheCheck, type ClusterView, narrowed, planTask, type UnitRecord } from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import {
  type Catalog,
  type Diagnostic,
  type Instance,
  isError,
  isTroubled,
  kindOfId,
  type Manifest,
  type Preview,
  sameJson,
  type UnitResult,
  type UnreadableFile,
  withTenant,
} from '@tenantry/model';
import type { Renderer } from '@tenantry/render';
import { ChartRenders } from '../desired/chart-renders.ts';
import { buildDesiredState, type DesiredState } from '../desired/desired-state.ts';
import type { Gate } from '../gates/gate.ts';
import type { Watchful } from '../progress.ts';
import { byId, tidy } from '../results.ts';
import { selectionOf } from '../source/selection.ts';
import type { Snapshot } from '../source/snapshot.ts';
import { scopeOf, speaksFor } from '../source/team-scope.ts';
import type { RenderCache, Stages } from '../stages.ts';
import { heldTo } from '../sync/prune-settings.ts';
import { affectedUnits } from './affected.ts';
import { chartVersionWarnings } from './chart-versions.ts';
import { amendPlan, planWarnings, type PreviewKind } from './kind.ts';
import type { Merge } from './merge.ts';
import { imaginedRecords, offlinePlanner, possibleOccupants } from './offline.ts';
import { followUpWarnings } from './follow-ups.ts';
import { settingsDiagnostics } from './settings.ts';
import { type PlannedUnit, type Planner, SyncPlanner } from './sync-planner.ts';
import { withoutCredentials, withoutWithheld } from './withheld.ts';

export interface PreviewOptions extends Watchful {
  base: Snapshot;
  merge: Merge;
  renderer: Renderer;
  gates: readonly Gate[];
  addons: Addons;
  /** Without it, the two renders are compared. */
  live?: { cluster: Cluster; view: ClusterView; isIntact?: CacheCheck };
  /** By default they run in this process. */
  stages?: { render: Stages['render']; plan: Planner };
  cache?: RenderCache;
  units?: readonly string[];
  /** Awaited between units, while the desired state is built. */
  giveWay?: () => Promise<void>;
}

type DesiredStateBuilder = (
  snapshot: Snapshot,
  ids: readonly string[],
  installed?: readonly Manifest[],
) => Promise<DesiredState>;

interface Findings {
  desiredState: DesiredState;
  plannedUnits: Map<string, PlannedUnit>;
  records: readonly UnitRecord[];
}

/** What merging a change would do, for the units that it affects. Writes nothing. */
export async function previewChange(options: PreviewOptions): Promise<Preview> {
  const { base, merge, live } = options;
  const { snapshot: merged, conflicts } = merge;
  const name = (base.catalog.instance ?? merged?.catalog.instance)?.name ?? '';
  const nothing = {
    instance: name,
    revision: merge.head,
    base: base.catalog.revision,
    offline: !live,
    conflicts,
    units: [],
    diagnostics: [],
    unconfirmed: [],
  };
  if (!merged) return nothing;
  const settings = settingsDiagnostics(base, merged);
  if (!merged.catalog.instance || settings.some(isError)) return { ...nothing, diagnostics: tidy(settings) };
  const instance = heldTo(heldTo(merged.catalog.instance, base.catalog.instance?.prune), live?.view.pruneSettings);

  // Before its first tenantry.yaml, nothing of the base has been applied.
  const before = base.catalog.instance ? base : { ...base, catalog: { ...base.catalog, units: new Map() } };
  const isSelected = selectionOf(options.units, merged.catalog, [...before.catalog.units.values()]);
  const affected = affectedUnits(before.catalog, merged.catalog).filter(isSelected);
  const comparison = { before, merged, instance, affected, desiredStateOf: await builderOf(options) };
  const {
    plannedUnits,
    records,
    desiredState: after,
  } = live
    ? await planLive(comparison, live.view, await plannerOf(live, options), options)
    : await planOffline(comparison, options);
  await amendPlan(plannedUnits, { desiredState: after, records, isSelected });

  const all = [...plannedUnits.values()];
  const known = { before: before.catalog, records: live?.view.records.values() ?? [], cluster: live?.cluster };
  const ofUnits = affected
    .flatMap((id) => after.units.get(id) ?? [])
    .flatMap(({ unit, diagnostics }) => [...unit.errors, ...diagnostics]);
  const waiting = all.flatMap(({ unconfirmed, result }) => (unconfirmed ? result.id : []));
  // A change to a team's own repository leaves the platform's tree as it is, and its origin narrows the units.
  const scope =
    waiting.length > 0 && base.tree !== merged.tree ? scopeOf(base.tree, merged.tree, base.catalog) : undefined;
  const teamOf = (id: string): string | undefined =>
    (after.units.get(id)?.unit ?? records.find((record) => record.id === id))?.team;
  const amendments: Partial<Preview> = {};
  for (const gate of options.gates) Object.assign(amendments, await gate.amendPreview?.(before, merged, live?.view));
  return {
    ...nothing,
    ...amendments,
    units: byId(
      all.map(({ result, heldBy }) => withTenant(merged.catalog, heldBy === 'suspend' ? putOff(result) : result)),
    ),
    diagnostics: tidy([
      ...settings,
      ...(merge.diagnostics ?? []),
      ...newDiagnostics(before.catalog, merged.catalog),
      ...(await chartVersionWarnings(before, merged)),
      ...ofUnits,
      ...(await planWarnings(after, affected, known)),
      ...all.flatMap(({ diagnostics }) => diagnostics),
      ...followUpWarnings(all, after, records),
    ]),
    unconfirmed: waiting.filter((id) => speaksFor(scope, teamOf(id), base.catalog)).sort(),
  };
}

async function plannerOf(
  { cluster, isIntact }: NonNullable<PreviewOptions['live']>,
  { stages, addons }: PreviewOptions,
): Promise<Planner> {
  const run: Planner = stages?.plan ?? ((task) => planTask(cluster, task, addons));
  const plan: Planner = (task) => run({ ...task, desired: task.desired && { ...task.desired, isPreview: true } });
  const apis = await cluster.discovery.current();
  return isIntact ? (task) => plan(narrowed(task, apis, isIntact)) : plan;
}

function putOff(result: UnitResult): UnitResult {
  if (isTroubled(result)) return result;
  return { ...result, message: `merging will not apply this until it is resumed; ${result.message}` };
}

async function builderOf({
  base,
  renderer,
  stages,
  cache,
  live,
  signal,
  onProgress,
  giveWay,
  addons,
}: PreviewOptions): Promise<DesiredStateBuilder> {
  const cluster = live && { apis: await live.cluster.discovery.current(), view: live.view };
  return async (snapshot, ids, installed) => {
    const due = new Set(ids);
    const charts = new ChartRenders(renderer, stages?.render, cache);
    const desiredState = await buildDesiredState(snapshot, {
      addons,
      base,
      charts,
      live: cluster,
      installed,
      isDue: (id) => due.has(id),
      signal,
      onProgress,
      giveWay,
    });
    signal?.throwIfAborted();
    return desiredState;
  };
}

interface Comparison {
  before: Snapshot;
  merged: Snapshot;
  instance: Instance;
  affected: readonly string[];
  desiredStateOf: DesiredStateBuilder;
}

async function planOffline(
  { before, merged, instance, affected, desiredStateOf }: Comparison,
  options: PreviewOptions,
): Promise<Findings> {
  const earlier = await desiredStateOf(before, affected);
  const installed = [...earlier.units.values()].flatMap(({ manifests = [] }) => manifests);
  const changed = await desiredStateOf(merged, affected, installed);
  const occupants = possibleOccupants(earlier, changed);
  const after = occupants.length > 0 ? await desiredStateOf(merged, [...affected, ...occupants], installed) : changed;
  const records = imaginedRecords(instance.name, earlier);
  const planner = await SyncPlanner.of(options.gates, {
    desiredState: after,
    instance,
    records,
    rollouts: [],
    now: Date.now,
  });
  const plannedUnits = await planner.planned(affected, offlinePlanner(earlier, installed, options.addons), options);
  withoutWithheld(plannedUnits, earlier, after);
  withoutCredentials(plannedUnits, before.catalog, merged.catalog);
  return { desiredState: after, records, plannedUnits };
}

async function planLive(
  comparison: Comparison,
  view: ClusterView,
  plan: Planner,
  options: PreviewOptions,
): Promise<Findings> {
  const { before, merged, instance, affected, desiredStateOf } = comparison;
  const after = await desiredStateOf(merged, affected);
  const planner = await SyncPlanner.of(options.gates, {
    desiredState: after,
    instance,
    records: view.records.values(),
    rollouts: view.rollouts,
    now: () => view.cluster.client.now(),
  });
  const plannedUnits = await planner.planned(affected, plan, options);

  // The base is rendered only for the units in which the cluster may differ from it.
  const behind = affected.filter((id) => {
    const [record, unit] = [view.records.get(id), before.catalog.units.get(id)];
    if (!unit || !merged.catalog.units.has(id) || !plannedUnits.get(id)?.result.changes.length) return false;
    return plannedUnits.get(id)?.drifted === true || !record?.applied || record.sourceDigest !== unit.digest;
  });
  if (behind.length > 0) {
    const { units } = await desiredStateOf(before, behind);
    const marking: Planner = (task) => plan({ ...task, base: units.get(task.unit)?.manifests });
    const comparable = behind.filter((id) => units.get(id)?.manifests && !units.get(id)?.blockingReason);
    for (const [id, planned] of await planner.planned(comparable, marking, options)) plannedUnits.set(id, planned);
  }

  for (const [id, planned] of await planner.planned(await freedBy(comparison, after, planner), plan, options)) {
    if (planned.result.changes.length > 0) plannedUnits.set(id, planned);
  }
  const readers = affected.filter((id) => kindOfId(merged.catalog, id)?.readsSecrets);
  if (readers.length > 0) {
    const withSecrets = readers.filter((id) => {
      const kind: PreviewKind | undefined = kindOfId(merged.catalog, id);
      const unit = before.catalog.units.get(id);
      return unit && kind?.hasSecretInputs?.(unit);
    });
    withoutWithheld(plannedUnits, await desiredStateOf(before, withSecrets), after);
  }
  withoutCredentials(plannedUnits, before.catalog, merged.catalog);
  return { desiredState: after, plannedUnits, records: view.records.values() };
}

/** Units that the change does not touch, but whose pending deletions it may let through. */
async function freedBy(
  { before, merged, affected }: Comparison,
  { hidden }: DesiredState,
  { candidates }: SyncPlanner,
): Promise<string[]> {
  const touched = new Set(affected);
  const hasOthers = [...candidates.keys()].some((id) => !touched.has(id));
  const wasHidden = hasOthers ? await before.catalog.readHidden?.() : undefined;
  const remains = ({ file }: UnreadableFile): boolean =>
    before.tree.files.get(file)?.oid === merged.tree.files.get(file)?.oid &&
    merged.catalog.unreadable.some((other) => other.file === file);
  const mended = before.catalog.unreadable.filter((file) => !remains(file));
  const isLoosened = (record: UnitRecord): boolean =>
    !sameJson(wasHidden?.get(record.id), hidden.get(record.id)) ||
    mended.some(({ team }) => team === undefined || team === record.team);
  const deletes = affected.some((id) => candidates.has(id));
  return [...candidates]
    .filter(([id, { record, removal }]) => !touched.has(id) && (isLoosened(record) || (deletes && removal.vacating)))
    .map(([id]) => id);
}

/** A fault that the base branch has already is not this change's, even if its line has moved. */
function newDiagnostics(before: Catalog, after: Catalog): Diagnostic[] {
  const identityOf = ({ file, code, message }: Diagnostic): string => `${file}:${code}:${message}`;
  const known = new Set(before.diagnostics.map(identityOf));
  return after.diagnostics.filter((diagnostic) => !known.has(identityOf(diagnostic)));
}
