import { posix } from 'node:path';
import { ClusterView, findDrifted, planTask, type UnitRecord } from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import { type Diagnostic, isTroubled, type Preview, type Result, startOf, warningAt } from '@tenantry/model';
import {
  amendPlan,
  buildDesiredState,
  byId,
  ChartRenders,
  diagnosticsOf,
  type Gate,
  instanceOf,
  type Merge,
  planWarnings,
  followUpWarnings,
  previewChange,
  selectionOf,
  type Snapshot,
  heldTo,
  SyncPlanner,
  TargetError,
  TargetGuard,
  tidy,
  withAllConfirmed,
  withCredentialsMasked,
} from '@tenantry/pipeline';
import { holdsIfApplied, rolloutGate } from '@tenantry/rollouts';
import { ADDONS } from './addons.ts';
import type { CheckOptions } from './check.ts';
import { GATES } from './gates.ts';

export interface DiffOptions extends CheckOptions {
  cluster: Cluster;
  /** In place of `GATES`. */
  gates?: readonly Gate[];
  confirmPrune?: boolean;
  confirmTarget?: boolean;
  /** All goes at once, through any wave or freeze. */
  skipRollout?: boolean;
}

export function gatesOf({ gates = GATES, skipRollout }: Pick<DiffOptions, 'gates' | 'skipRollout'>): readonly Gate[] {
  return gates.filter((gate) => !skipRollout || gate !== rolloutGate);
}

/** What `apply` would change. Writes nothing, not even Tenantry's CRDs. */
export async function diffSnapshot(snapshot: Snapshot, options: DiffOptions): Promise<Result> {
  const { catalog } = snapshot;
  const { cluster, renderer, signal } = options;
  const gates = gatesOf(options);
  const instance = instanceOf(catalog);
  if (!instance) return { revision: catalog.revision, units: [], diagnostics: [...catalog.diagnostics] };

  const view = new ClusterView(cluster, instance.name);
  const [apis] = await Promise.all([cluster.discovery.current(), view.load()]);
  const records = view.records.values();
  const isSelected = selectionOf(options.units, catalog, records);
  const drifted = await findDrifted(
    cluster,
    instance.name,
    records.filter(({ id, applied }) => applied && isSelected(id)),
    ADDONS,
  );
  const isDue = (id: string, digest: string, record: UnitRecord | undefined): boolean =>
    !record?.applied || record.digest !== digest || drifted.has(id);

  const source = options.confirmPrune ? withAllConfirmed(snapshot) : snapshot;
  const desiredState = await buildDesiredState(source, {
    addons: ADDONS,
    ...options,
    charts: new ChartRenders(renderer),
    live: { apis, view },
    isDue,
  });
  signal?.throwIfAborted();

  const ids = [...new Set([...catalog.units.keys(), ...records.map(({ id }) => id)])].filter(isSelected);
  const now = (): number => cluster.client.now();
  const planner = await SyncPlanner.of(gates, {
    desiredState,
    instance: heldTo(instance, view.pruneSettings),
    records,
    rollouts: view.rollouts,
    now,
  });
  const byUnit = await planner.planned(ids, (task) => planTask(cluster, task, ADDONS), options);
  await amendPlan(byUnit, { desiredState, records, cluster, isSelected });
  const holds = gates.includes(rolloutGate) ? await holdsIfApplied(snapshot, view) : new Map<string, string>();
  for (const { result } of byUnit.values()) {
    const hold = holds.get(result.id);
    if (hold !== undefined && !isTroubled(result)) Object.assign(result, { state: 'Waiting', message: hold });
  }
  const plannedUnits = [...byUnit.values()];
  return {
    revision: catalog.revision,
    units: byId(plannedUnits.map(({ result }) => withCredentialsMasked(result))),
    diagnostics: tidy([
      ...(await targetWarnings(snapshot, instance.name, options)),
      ...diagnosticsOf(desiredState, isSelected),
      ...plannedUnits.flatMap(({ diagnostics }) => diagnostics),
      ...followUpWarnings(plannedUnits, desiredState, records),
      ...(await planWarnings(desiredState, ids, { records, cluster })),
    ]),
  };
}

/** Only a warning, as it is useful to see what going back would do. */
async function targetWarnings(snapshot: Snapshot, instance: string, options: DiffOptions): Promise<Diagnostic[]> {
  try {
    await new TargetGuard(options.cluster, instance, options).check(snapshot);
    return [];
  } catch (error) {
    if (!(error instanceof TargetError)) throw error;
    const file = posix.join(snapshot.path, 'tenantry.yaml');
    return [warningAt(startOf(file), 'wrong-target', `apply would refuse, as ${error.message}`)];
  }
}

/** What a pull request's preview would say. Without a cluster, the two renders are compared. */
export async function diffAgainstBase(
  { base, merge }: { base: Snapshot; merge: Merge },
  { cluster, confirmPrune, ...options }: Omit<DiffOptions, 'cluster'> & { cluster?: Cluster },
): Promise<Preview> {
  const { snapshot } = merge;
  const instance = base.catalog.instance ?? (snapshot && instanceOf(snapshot.catalog));
  const live = cluster && { cluster, view: new ClusterView(cluster, instance?.name ?? '') };
  await live?.view.load();
  const confirmed = snapshot && confirmPrune ? withAllConfirmed(snapshot) : snapshot;
  return previewChange({
    ...options,
    addons: ADDONS,
    gates: gatesOf(options),
    base,
    merge: { ...merge, snapshot: confirmed },
    live,
  });
}
