import {
  ciphertextPaths,
  describeRef,
  errorAt,
  groupBy,
  type HiddenUnits,
  holdsCiphertext,
  isAutoscaler,
  manifestKey,
  redactor,
  refOf,
  scales,
  secretValuesOf,
} from '@tenantry/model';
import type { RenderContext } from '@tenantry/render';
import { withMessagesHidden } from '../redaction.ts';
import { builtinKinds } from '../schemas/builtin-kinds.ts';
import { checkSchemas } from '../schemas/check-schemas.ts';
import type { Snapshot } from '../source/snapshot.ts';
import { refuseCrossTeamClaims } from '../teams/claims.ts';
import { Teams } from '../teams/teams.ts';
import { blockOwnershipConflicts, type Claims, claimsOf } from '../resolved/claims.ts';
import { hiddenUnitsOf } from './hidden-files.ts';
import { separateHooks } from './hooks.ts';
import { settleNamespaces } from './namespaces.ts';
import { type Providers, providersAmong } from './needs.ts';
import { blockNestedDefinitions } from './nested-definitions.ts';
import { awaitPinnedOwners } from './pinned-owners.ts';
import { reviewPlatformObjects } from './platform-objects.ts';
import { blockOversized } from './record-size.ts';
import { renderUnits } from './render-units.ts';
import { type BuildContext, type DesiredStateOptions } from './resolve-units.ts';
import { type ResolvedUnit, withFindings } from '../resolved/resolved-unit.ts';
import { Scopes } from './scopes.ts';
import { holdNewOwners, type SuspensionLookup, suspensionLookupOf, withSuspensions } from './suspensions.ts';
import { OldOperator } from './takeovers.ts';
import { confineTeamObjects } from './team-objects.ts';
import { steadyRender } from './unstable/steady.ts';
import { renderWithUpcomingKinds } from './upcoming-kinds.ts';

export interface DesiredState {
  snapshot: Snapshot;
  units: ReadonlyMap<string, ResolvedUnit>;
  claims: Claims;
  hidden: HiddenUnits;
  providers: Providers;
  oldOperator: OldOperator;
  teams: Teams;
  suspensionFor: SuspensionLookup;
}

/**
 * Finds what the whole commit wants, rendering only the units that are due. Each step gives back the same object for a
 * unit that it does not change, which keeps a pass over unchanged units cheap.
 */
export async function buildDesiredState(commit: Snapshot, options: DesiredStateOptions): Promise<DesiredState> {
  const { live, base, addons } = options;
  const suspensionFor = suspensionLookupOf(commit, live?.view);
  const snapshot = withSuspensions(commit, suspensionFor);
  const teams = new Teams(snapshot, live?.view, base);
  const context: BuildContext = {
    ...options,
    snapshot,
    teams,
    scopes: Scopes.of(snapshot.catalog, live?.apis, options.installed),
    renderContext: renderContextOf(options),
  };

  const steadied = await renderWithUpcomingKinds(context, (resolved, informed) =>
    renderUnits(resolved, informed, (rendered) => settle(rendered, informed)),
  );
  const reviewed = reviewPlatformObjects(
    steadied.map((each) => blockNestedDefinitions(blockCiphertext(each), snapshot.catalog.kinds)).map(blockOversized),
    addons,
  );
  const wanted = markAutoscaled((live ? reviewed : await checkSchemas(reviewed, snapshot)).map(separateHooks));

  const records = live?.view.records.values() ?? [];
  const { claims, units: entitled } = refuseCrossTeamClaims(wanted, claimsOf(wanted), records);
  const settled = awaitPinnedOwners(entitled, claims, snapshot);
  const unconflicted = blockOwnershipConflicts(settled.units, settled.claims);
  const units = holdNewOwners(unconflicted, claims, records, suspensionFor).map(redactMessages);
  const byId = new Map(units.map((each) => [each.unit.id, each]));
  return {
    snapshot,
    units: byId,
    claims,
    // A preview with no cluster imagines its records later.
    hidden: await hiddenUnitsOf(snapshot.catalog, byId, claims, base && !live ? undefined : records),
    providers: providersAmong(units),
    oldOperator: new OldOperator(snapshot, live?.view, addons),
    suspensionFor,
    teams,
  };
}

/** Answers each tenant's address the same way throughout, though the view may change while charts render. */
function renderContextOf({ live }: DesiredStateOptions): BuildContext['renderContext'] {
  const addresses = new Map<string, ReturnType<RenderContext['addressOf']>>();
  function addressOf(tenant: string): ReturnType<RenderContext['addressOf']> {
    const address = addresses.get(tenant) ?? live?.view.addressOf(tenant) ?? {};
    addresses.set(tenant, address);
    return address;
  }
  return { capabilities: (live?.apis ?? builtinKinds()).capabilities, addressOf };
}

/** Makes of rendered objects those that would be written. */
function settle(rendered: readonly ResolvedUnit[], context: BuildContext): Promise<ResolvedUnit[]> {
  const granted = context.teams.withGrants(rendered, context.applying === true);
  const scopes = context.scopes.withCrdsOf(granted);
  const records = context.live?.view.records.values() ?? [];
  const placed = granted.map((unit) => settleNamespaces(unit, scopes, records));
  return steadyRenders(confineTeamObjects(placed, scopes), context);
}

async function steadyRenders(
  units: readonly ResolvedUnit[],
  { snapshot, teams, base, addons }: BuildContext,
): Promise<ResolvedUnit[]> {
  const setting = { instance: snapshot.catalog.instance?.name ?? '', isPreview: base !== undefined, addons };
  const steadied: ResolvedUnit[] = [];
  for (const each of units)
    steadied.push(each.helm ? await steadyRender(each, { ...setting, cluster: teams.clusterOf(each.unit) }) : each);
  return steadied;
}

/** The last guard: however an encrypted value came into an object, it is not applied. */
function blockCiphertext(resolved: ResolvedUnit): ResolvedUnit {
  const { due, blockingReason, manifests = [], helm } = resolved;
  if (!due || blockingReason) return resolved;
  const errors = [...manifests, ...(helm?.hooks ?? [])]
    .filter(({ object }) => ciphertextPaths(object).length > 0 || secretValuesOf(object).some(holdsCiphertext))
    .map(({ object, source }) => {
      const message = `${describeRef(refOf(object))} holds SOPS ciphertext; only Secrets among plain manifests, and valuesFiles, are decrypted`;
      return errorAt(source, 'invalid-encryption', message);
    });
  return withFindings(resolved, errors, { lasting: true });
}

/** Tells each due unit which of its workloads the commit has an autoscaler for, as that may be written after them. */
function markAutoscaled(units: readonly ResolvedUnit[]): readonly ResolvedUnit[] {
  if (!units.some(({ due }) => due)) return units;
  const autoscalers = units.flatMap(({ manifests = [] }) => manifests.filter(({ object }) => isAutoscaler(object)));
  if (autoscalers.length === 0) return units;
  const byNamespace = groupBy(autoscalers, ({ object }) => object.metadata.namespace ?? '');
  return units.map((resolved) => {
    if (!resolved.due) return resolved;
    const autoscaled = resolved.manifests
      ?.filter(({ object }) =>
        byNamespace.get(object.metadata.namespace ?? '')?.some((one) => scales(one.object, object)),
      )
      .map(manifestKey);
    return { ...resolved, autoscaled };
  });
}

function redactMessages(resolved: ResolvedUnit): ResolvedUnit {
  const { diagnostics, blockingReason, secrets, manifests = [] } = resolved;
  if (diagnostics.length === 0 && !blockingReason) return resolved;
  const names = manifests.map(({ object }) => describeRef(refOf(object)));
  const hide = redactor(secrets, names);
  return {
    ...resolved,
    diagnostics: withMessagesHidden(diagnostics, hide),
    blockingReason: blockingReason && { ...blockingReason, message: hide(blockingReason.message) },
  };
}
