import type { Addons, ClusterView, UnitRecord } from '@tenantry/apply';
import type { ApiIndex } from '@tenantry/kube';
import { type Capabilities, digestOf, kindOf, type Manifest, memoized, summarize, type Unit } from '@tenantry/model';
import type { ChartInstall, RenderContext, Renderer } from '@tenantry/render';
import type { Watchful } from '../progress.ts';
import { type InputContext, type Inputs, resolveInTurn } from '../resolved/inputs.ts';
import { type DesiredKind, installOf, isUnfetched } from '../resolved/kind.ts';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';
import { type Snapshot, treeOf } from '../source/snapshot.ts';
import type { Teams } from '../teams/teams.ts';
import type { ChartRenders } from './chart-renders.ts';
import type { Scopes } from './scopes.ts';

export interface DesiredStateOptions extends Watchful {
  addons: Addons;
  charts: ChartRenders;
  /** Absent offline. */
  live?: { apis: ApiIndex; view: ClusterView };
  /** Offline: the objects that the cluster is taken to hold. */
  installed?: readonly Manifest[] | undefined;
  /** Set in a preview, whose snapshot is not trusted: what it would be merged into. */
  base?: Snapshot;
  /** The objects will be written, and not only shown. */
  applying?: boolean;
  /** Awaited between units, so that a large commit does not hold the event loop. */
  giveWay?: () => Promise<void>;
  isDue: (id: string, digest: string, record: UnitRecord | undefined) => boolean;
}

/** What the steps that build one desired state read. */
export interface BuildContext extends DesiredStateOptions {
  snapshot: Snapshot;
  teams: Teams;
  scopes: Scopes;
  /** Each unit adds the tree of its source. */
  renderContext: Omit<RenderContext, 'tree'>;
}

/** Gives each unit what it needs from outside git, and the digest that tells whether it is due. */
export async function resolveUnits(context: BuildContext): Promise<ResolvedUnit[]> {
  const { snapshot, teams, charts, live, base, applying } = context;
  const fetchChart: Renderer['fetch'] = memoized((chart, access) => charts.renderer.fetch(chart, access));
  const units: ResolvedUnit[] = [];
  for (const written of snapshot.catalog.units.values()) {
    if (teams.mayBeOfPlatform(written)) continue;
    await context.giveWay?.();
    const unit = teams.admit(written);
    const record = live?.view.records.get(unit.id);
    const isDue = (digest: string): boolean => context.isDue(unit.id, digest, record) || teams.hasMoved(unit, record);
    const kind = kindOf(snapshot.catalog, unit);
    const inputs = await resolveInputs(kind, unit, {
      snapshot,
      renderer: charts.renderer,
      fetchChart,
      sendBuild: (build) => charts.build(unit, build),
      base,
      cluster: teams.clusterOf(unit),
      record,
      applying,
      isDue,
    });
    const identified = await identify(kind, inputs, record, context);
    const resolved = inputs.restsAt
      ? { ...identified, digest: inputs.restsAt }
      : isDue(identified.digest)
        ? { ...identified, due: true }
        : identified;
    units.push(teams.annotate(resolved, written, applying === true));
  }
  return units;
}

function resolveInputs(kind: DesiredKind, unit: Unit, context: InputContext): Inputs | Promise<Inputs> {
  const start: Inputs = { unit, digestInputs: [], secrets: [], diagnostics: [] };
  if (unit.errors.length > 0) return start;
  // A preview hides credentials later, after all real secrets. Otherwise a pull request could call a piece of a secret
  // its password: with that piece masked first, the secret would no longer match, and the rest of it would show.
  const inputs = context.base ? start : { ...start, secrets: kind.credentialsOf?.(unit) ?? [] };
  return kind.resolve ? resolveInTurn([kind.resolve.bind(kind)], inputs, context) : inputs;
}

async function identify(
  kind: DesiredKind,
  { unit, digestInputs, secrets, manifests, diagnostics, blockingReason }: Inputs,
  record: UnitRecord | undefined,
  { charts: { renderer }, snapshot, renderContext, scopes }: BuildContext,
): Promise<ResolvedUnit> {
  const resolved: ResolvedUnit = {
    unit,
    kind,
    record,
    digest: unit.digest,
    due: false,
    complete: true,
    secrets,
    blockingReason:
      unit.errors.length > 0 ? { state: 'Blocked', message: summarize(unit.errors), lasting: false } : blockingReason,
    diagnostics,
    // A key that is added to a copy gives it a shape of its own in V8, and every loop over the units is then slow.
    manifests: undefined,
    addressToSave: undefined,
    empty: undefined,
    autoscaled: undefined,
    subscriptions: undefined,
    teamDirectory: undefined,
  };
  const withInputs = (digest: string): string => (digestInputs.length > 0 ? digestOf([digest, digestInputs]) : digest);
  const written = kind.objectsOf?.(unit);
  const install = installOf(resolved);
  if (!install) {
    const objects = manifests ?? written;
    const digest = withInputs(objects ? scopes.digestOf(unit.digest, objects) : unit.digest);
    if (written ?? kind.runner) return { ...resolved, digest, manifests: objects ?? [] };
    return { ...resolved, digest, manifests, empty: manifests?.length === 0 };
  }
  if (resolved.blockingReason) return resolved;
  // Only a unit that is deployed as it stands comes here without its chart.
  if (isUnfetched(install.chart)) return { ...resolved, digest: record?.helm?.deployed ?? '' };

  const context = { ...renderContext, tree: treeOf(snapshot, unit) };
  const { digest, usesCapabilities, addressToSave } = await identityOf(renderer, install, context);
  const complete = !(usesCapabilities && context.capabilities?.partial);
  // An API that has stopped answering is no reason to render again.
  const unchanged =
    !complete && !install.hasLiveValues && record?.applied === true && record.sourceDigest === unit.digest;
  return { ...resolved, digest: unchanged ? record.digest : digest, complete, addressToSave };
}

/** Discovery is read anew far more often than it changes. */
const digestOfCapabilities = memoized((capabilities: Capabilities) => digestOf(capabilities));

/** `renderer.identify`, asked again only for another unit, or when what the cluster adds to this one has changed. */
export const identityOf = memoized(
  (renderer: Renderer, install: ChartInstall, context: RenderContext) => renderer.identify(install, context),
  (renderer, install, context) => {
    const capabilities = context.capabilities && digestOfCapabilities(context.capabilities);
    if (!install.wrapper) return [renderer, install, capabilities];
    const { saved, observed } = context.addressOf(install.name);
    return [renderer, install, capabilities, saved, observed];
  },
);
