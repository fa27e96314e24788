import { type Cluster, ClusterView, findDrifted, previewPrune, previewUnit, type UnitRecord } from '@tenantry/kube';
import { Annotation, type Diagnostic, type Instance, type Result, type UnitResult } from '@tenantry/model';
import { forEachLimited } from '../concurrency.ts';
import { track } from '../progress.ts';
import { byId, diagnosticsOf, tidy } from '../results.ts';
import { instanceOf, selectionOf } from '../source/selection.ts';
import { type Snapshot, withAllConfirmed } from '../source/snapshot.ts';
import { ChartRenders } from '../survey/chart-renders.ts';
import { unconfirmedRemovals } from '../survey/mass-removal.ts';
import { desiredOf } from '../survey/needs.ts';
import { type Departure, departuresOf } from '../survey/removals.ts';
import { type Survey, surveyOf } from '../survey/survey.ts';
import type { CheckOptions } from './check.ts';

const UNITS_AT_ONCE = 8;

export interface DiffOptions extends CheckOptions {
  cluster: Cluster;
  confirmPrune?: boolean;
}

/** What `apply` would change. Writes nothing, not even Tenantry's CRDs. */
export async function diffSnapshot(snapshot: Snapshot, options: DiffOptions): Promise<Result> {
  const { catalog } = snapshot;
  const { cluster, renderer, signal } = options;
  const instance = instanceOf(catalog);
  if (!instance) return { revision: catalog.revision, units: [], diagnostics: [...catalog.diagnostics] };

  const view = new ClusterView(cluster, instance.name);
  const [apis] = await Promise.all([cluster.discovery.current(), view.load()]);
  const records = view.records.values();
  const ids = [...new Set([...catalog.units.keys(), ...records.map(({ id }) => id)])];
  const isSelected = selectionOf(options.units, ids);
  const drifted = await findDrifted(
    cluster,
    instance.name,
    records.filter(({ id, applied }) => applied && isSelected(id)),
  );
  const isDue = (id: string, digest: string, record: UnitRecord | undefined): boolean =>
    !record?.applied || record.digest !== digest || drifted.has(id);

  const source = options.confirmPrune ? withAllConfirmed(snapshot) : snapshot;
  const survey = await surveyOf(source, {
    ...options,
    charts: new ChartRenders(renderer),
    live: { apis, view },
    isDue,
  });
  signal?.throwIfAborted();
  const departures = departuresOf(survey, instance, records);
  const unconfirmed = await unconfirmedRemovals(survey, instance, records, departures);
  const departureOf = new Map(departures.map((departure) => [departure.record.id, departure]));

  const selected = ids.filter(isSelected);
  const finished = track(options, 'planning', selected.length);
  const units: UnitResult[] = [];
  const diagnostics = diagnosticsOf(survey, isSelected);
  await forEachLimited(selected, { concurrency: UNITS_AT_ONCE, signal }, async (id) => {
    const { result, found } = await forecastApply(cluster, instance, survey, id);
    const departure = result.state === 'Blocked' || result.state === 'Failed' ? undefined : departureOf.get(id);
    units.push(departure ? await withDeletions(cluster, result, departure, unconfirmed.get(id)) : result);
    diagnostics.push(...found);
    finished(id);
  });
  signal?.throwIfAborted();
  return { revision: catalog.revision, units: byId(units), diagnostics: tidy(diagnostics) };
}

async function forecastApply(
  cluster: Cluster,
  instance: Instance,
  survey: Survey,
  id: string,
): Promise<{ result: UnitResult; found: Diagnostic[] }> {
  const surveyed = survey.units.get(id);
  const unchanged: UnitResult = { id, state: surveyed ? 'Ready' : 'Retiring', message: '', changes: [] };
  if (surveyed?.obstacle)
    return { result: { ...unchanged, state: surveyed.obstacle.state, message: surveyed.obstacle.message }, found: [] };
  if (surveyed?.unit.suspended)
    return { result: { ...unchanged, message: `suspended by ${Annotation.suspend}` }, found: [] };
  if (!surveyed?.due) return { result: unchanged, found: [] };

  const desired = desiredOf(instance.name, surveyed, survey.providers);
  const { changes, diagnostics, verdict } = await previewUnit(cluster, desired, surveyed.record?.inventory ?? []);
  return { result: { ...unchanged, ...verdict, changes }, found: diagnostics };
}

async function withDeletions(
  cluster: Cluster,
  result: UnitResult,
  { record, removal, doubt }: Departure,
  unconfirmed: string | undefined,
): Promise<UnitResult> {
  const changes = [...result.changes, ...(await previewPrune(cluster, removal, record))];
  if (unconfirmed) return { ...result, changes, state: 'Blocked', message: unconfirmed };
  if (doubt)
    return {
      ...result,
      changes,
      state: removal.removed ? 'Blocked' : result.state,
      message: `not all is deleted: ${doubt}`,
    };
  const [occupied] = Object.values(removal.occupied);
  return { ...result, changes, message: occupied ? `not all is deleted while ${occupied}` : result.message };
}
