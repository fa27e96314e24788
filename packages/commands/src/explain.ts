import { ClusterView } from '@tenantry/apply';
import { ApiError, type Cluster } from '@tenantry/kube';
import {
  describeLocation,
  type Diagnostic,
  type Explanation,
  isError,
  kindOf,
  redactor,
  secretValuesOf,
  sourceOfUnit,
  UnreachableError,
  unreadDefinitionOf,
  UsageError,
  writtenObjectsOf,
} from '@tenantry/model';
import {
  buildDesiredState,
  ChartRenders,
  type DesiredState,
  type DesiredStateOptions,
  diagnosticsOf,
  installOf,
  instanceOf,
  type Layer,
  selectionOf,
  type Snapshot,
  tidy,
  type UnitKind,
} from '@tenantry/pipeline';
import type { Renderer } from '@tenantry/render';
import { ADDONS } from './addons.ts';
import { adviceOn } from './explain/advice.ts';
import { clusterReportOf, unknownClusterReport } from './explain/cluster-report.ts';
import { explainValues } from './explain/values.ts';

export interface ExplainOptions {
  renderer: Renderer;
  /** If it is absent or fails, the state is unknown, and the values are still explained. */
  connect?: () => Promise<Cluster>;
}

/** Why a unit is in its state, and where its values come from. Writes nothing. */
export async function explainUnit(snapshot: Snapshot, id: string, options: ExplainOptions): Promise<Explanation> {
  const { renderer } = options;
  const { live, reason = '' } = await reach(snapshot, options);
  const view = live?.view;
  requireUnit(snapshot, id, view);

  const wanted = { addons: ADDONS, charts: new ChartRenders(renderer), isDue: (other: string) => other === id };
  let desiredState = await buildDesiredState(snapshot, { ...wanted, live });
  const report = view ? await clusterReportOf(id, desiredState, view) : unknownClusterReport(id, reason);
  // With a cluster, the lack of an age key is an error. It says nothing of the unit that this user has none.
  if (live && desiredState.units.get(id)?.diagnostics.some(({ code }) => code === 'cannot-decrypt')) {
    desiredState = await buildDesiredState(snapshot, wanted);
    report.notes.push('its files cannot be decrypted here, so its values were worked out without the cluster');
  }

  const resolved = desiredState.units.get(id);
  const written = snapshot.catalog.units.get(id);
  const kind: Pick<UnitKind, 'type' | 'layersOf'> | undefined = resolved?.kind;
  const merged = (resolved && (await kind?.layersOf?.(resolved.unit, { snapshot, renderer, view }))) ?? {
    layers: [],
    notes: [],
  };
  const found = { ...merged, layers: merged.layers.flatMap((layer): readonly Layer[] => layer.parts ?? [layer]) };
  const overridden = written?.overriddenAt
    ? [`its spec is overridden at ${describeLocation(written.overriddenAt)}`]
    : [];
  const secrets = [...(resolved?.secrets ?? []), ...(found.secrets ?? [])];
  const inSecrets = (resolved?.manifests ?? []).flatMap(({ object }) => secretValuesOf(object));
  const values = explainValues(found, [...secrets, ...inSecrets]);
  const hide = redactor(secrets);
  const { blockingReason, diagnostics = [] } = resolved ?? {};
  const isUntold =
    blockingReason &&
    blockingReason.message !== report.message &&
    ![...diagnostics, ...(written?.errors ?? [])].some(isError);
  const source = sourceOfUnit(snapshot.catalog, id, view?.records.get(id));
  const whyUnread = unreadDefinitionOf(snapshot.catalog, source)?.errors ?? [];
  const facts = {
    ...report,
    revision: (source?.tree ?? snapshot.catalog).revision,
    ...(written && { file: written.source.file, line: written.source.line }),
    dependsOn: [...(written?.dependsOn ?? [])],
    unhealthy: report.unhealthy.map((object) => ({ ...object, message: hide(object.message) })),
    suspendedInGit: written?.suspended ? true : report.suspendedInGit,
    diagnostics: [...whyUnread, ...problemsOf(id, desiredState)],
    layers: [...new Set([found.defaults ?? [], found.layers].flat().map(({ name }) => name))],
    values,
    notes: [...report.notes, ...overridden, ...found.notes, ...(isUntold ? [blockingReason.message] : [])],
  };
  return { ...facts, next: adviceOn(facts, view?.records.get(id)) };
}

async function reach(
  { catalog }: Snapshot,
  { connect }: ExplainOptions,
): Promise<{ live?: DesiredStateOptions['live']; reason?: string }> {
  const instance = instanceOf(catalog);
  if (!connect) return { reason: 'no cluster was asked' };
  if (!instance) return { reason: 'tenantry.yaml has errors, so the instance is not known' };
  try {
    const cluster = await connect();
    const view = new ClusterView(cluster, instance.name);
    const [apis] = await Promise.all([cluster.discovery.current(), view.load()]);
    return { live: { apis, view } };
  } catch (error) {
    if (!(error instanceof UsageError || error instanceof UnreachableError || error instanceof ApiError)) throw error;
    return { reason: `the cluster cannot be asked: ${error.message}` };
  }
}

function requireUnit({ catalog }: Snapshot, id: string, view: ClusterView | undefined): void {
  const records = view?.records.values() ?? [];
  const known = [...catalog.units.keys(), ...records.map((record) => record.id)];
  if (known.includes(id)) return;
  const named = known.find((other) => other.endsWith(`/${id}`));
  if (named !== undefined) throw new UsageError(`there is no unit "${id}"; did you mean "${named}"?`);
  selectionOf([id], catalog, records);
}

/** The unit's own, those in its files, and the errors that hold it up from elsewhere. */
function problemsOf(id: string, desiredState: DesiredState): Diagnostic[] {
  const { catalog } = desiredState.snapshot;
  const resolved = desiredState.units.get(id);
  const unit = catalog.units.get(id);
  const sources = unit
    ? [
        unit.source,
        ...writtenObjectsOf(catalog, unit).map(({ source }) => source),
        ...(installOf({ kind: kindOf(catalog, unit), unit })?.layers ?? [])
          .flatMap((layer) => layer.parts ?? layer)
          .map((layer) => layer.locate([])),
      ]
    : [];
  const files = new Set(sources.map(({ file }) => file));
  const isOfSettings = ({ file }: Diagnostic): boolean => !catalog.instance && /(?:^|\/)tenantry\.yaml$/.test(file);
  const near = diagnosticsOf(desiredState, (other) => other === id).filter(
    (each) => files.has(each.file) || isOfSettings(each),
  );
  // Such a file holds up every removal, and may define the flavor or dependency that an error says is missing.
  const unreadable = new Set(unit?.errors.length === 0 ? [] : catalog.unreadable.map(({ file }) => file));
  const causes = catalog.diagnostics.filter((each) => isError(each) && unreadable.has(each.file));
  return tidy([...near, ...causes, ...(resolved?.unit.errors ?? []), ...(resolved?.diagnostics ?? [])]);
}
