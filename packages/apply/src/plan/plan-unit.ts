import { type ApiIndex, type Cluster, targetOf } from '@tenantry/kube';
import {
  type Diagnostic,
  expectsItsKind,
  isCrd,
  isNamespace,
  keyOfObject,
  type Manifest,
  memoized,
  objectKey,
  refOf,
  typesServedBy,
  warningAt,
} from '@tenantry/model';
import { type Addons, rulesFor } from '../contract/addons.ts';
import type { ObjectPlan, Problem } from '../contract/object-plan.ts';
import type { AwaitedFor } from '../contract/rules.ts';
import { mergedInto } from '../objects/merge.ts';
import type { InventoryEntry } from '../records/record.ts';
import { type DesiredUnit, kindNeed, type Upcoming } from '../unit/desired-unit.ts';
import { stageOf } from '../unit/stages.ts';
import { contextOf, type ObjectContext } from './context.ts';
import { planObject, startPlan, unvalidated, withRulesResolved } from './plan-object.ts';
import { describeUpcoming, prerequisiteOf, upcomingAmong } from './prerequisites.ts';
import { apiUnavailable, isOutage, problemWith } from './problem.ts';
import { isCreatedByAnother } from './shared-crds.ts';
import { withinTeamRights } from './team-rights.ts';
import pLimit from 'p-limit';

export const REQUESTS_PER_UNIT = 8;

export interface UnitPlan {
  objects: ObjectPlan[];
  warnings: Diagnostic[];
  context: ObjectContext;
}

/** Asks the server what applying the unit would do. Writes nothing. */
export async function planUnit(
  cluster: Cluster,
  desired: DesiredUnit,
  inventory: readonly InventoryEntry[],
  addons: Addons,
): Promise<UnitPlan> {
  let apis = await cluster.discovery.current();
  // Asked before discovery is read again, so that the kinds of an operator that is healthy are in it.
  const awaitedFor = await addons.operators.awaitedFor(cluster, desired, apis);
  if (desired.manifests.some(({ object }) => apis.lookup(object).status !== 'served'))
    apis = await cluster.discovery.refresh();

  const warnings: Diagnostic[] = [];
  const context = contextOf(cluster, desired, inventory, addons, warnings);
  const limit = pLimit(REQUESTS_PER_UNIT);
  const isFoundation = ({ object }: Manifest): boolean => stageOf(object) === 'foundation';
  const nothingNew = { namespaces: new Set<string>(), kinds: new Set<string>() };
  const foundations = await limit.map(desired.manifests.filter(isFoundation), (manifest) =>
    planOne(manifest, apis, nothingNew, desired, context, awaitedFor),
  );

  const changing = foundations.filter(({ change }) => change);
  const own = {
    namespaces: new Set(
      changing.filter(({ body, live }) => isNamespace(body) && !live).map(({ body }) => body.metadata.name),
    ),
    kinds: new Set(changing.filter(({ body }) => isCrd(body)).flatMap(({ body }) => typesServedBy(body).map(kindNeed))),
  };
  const others = desired.manifests.filter((manifest) => !isFoundation(manifest));
  const planLater = memoized((manifest: Manifest) => planOne(manifest, apis, own, desired, later, awaitedFor));
  const later: ObjectContext = {
    ...context,
    upcoming: [...context.upcoming, ...upcomingAmong(desired.unit, foundations)],
    planOf(ref) {
      const manifest = others.find(({ object }) => keyOfObject(object) === objectKey(ref));
      return manifest && planLater(manifest);
    },
  };
  const rest = await limit.map(others, (manifest) => planLater(manifest));

  const plans = [...foundations, ...rest];
  if (!plans.some(({ problem }) => problem)) return { objects: plans, warnings, context };
  const upcoming = [...upcomingAmong(desired.unit, plans), ...context.upcoming];
  return { objects: await limit.map(plans, (plan) => deferred(plan, upcoming, context)), warnings, context };
}

/** An object that is refused only until some other part of the change is there is written after that. */
async function deferred(plan: ObjectPlan, upcoming: readonly Upcoming[], context: ObjectContext): Promise<ObjectPlan> {
  const { problem, manifest, body, live } = plan;
  const prerequisite = problem && (await prerequisiteOf(context.cluster, body, problem, upcoming));
  if (!prerequisite) return plan;
  const message = `${problem.diagnostic.message}; so it is not validated, and is applied after ${describeUpcoming(prerequisite, context.owner.unit)}`;
  context.warn(warningAt(manifest.source, 'applied-later', message));
  const exists = live ?? context.inventory.get(keyOfObject(body))?.uid;
  const change = plan.change ?? { action: exists ? 'update' : 'create', ...refOf(body) };
  return {
    ...plan,
    step: 'write',
    problem: undefined,
    prerequisite,
    change: { ...change, unvalidated: true },
    // `fields` is set for an object that a preview must not show.
    predicted: live && plan.change && !change.fields ? mergedInto(live, body, () => true) : undefined,
  };
}

async function planOne(
  manifest: Manifest,
  apis: ApiIndex,
  own: { namespaces: ReadonlySet<string>; kinds: ReadonlySet<string> },
  desired: DesiredUnit,
  context: ObjectContext,
  awaitedFor: AwaitedFor,
): Promise<ObjectPlan> {
  const ref = refOf(manifest.object);
  const entry = context.inventory.get(objectKey(ref));
  const lookup = apis.lookup(ref);
  const kindChanges = own.kinds.has(kindNeed(ref));

  const awaited = kindChanges || kindNeed(ref) in desired.providers ? undefined : awaitedFor(ref, lookup);
  if (awaited) return { ...unvalidated(startPlan(manifest, desired)), step: 'skip', awaited };

  if (lookup.status === 'served') {
    const isAbsent = isNamespace(ref) && !entry && desired.absentNamespaces?.includes(ref.name);
    if (isAbsent || own.namespaces.has(ref.namespace ?? ''))
      return unvalidated(startPlan(await withRulesResolved(manifest, context), desired));
    const planned = await planObject(manifest, lookup.resource, context);
    if (isCreatedByAnother(planned, desired.providers, context)) return { ...planned, change: undefined };
    const plan = await withinTeamRights(planned, lookup.resource, desired, context);
    // It could not even be read, as when a conversion webhook is down.
    return plan.problem && !plan.change && isOutage(plan.problem.diagnostic.message)
      ? unchecked(plan, plan.problem, context)
      : plan;
  }

  const plan = startPlan(manifest, desired);
  if (lookup.status === 'unknown') return unchecked(plan, apiUnavailable(manifest), context);
  if (!kindChanges && !(kindNeed(ref) in desired.providers) && !expectsItsKind(manifest.object.metadata)) {
    const hints = rulesFor(context.addons, ref, 'whenUnserved').map((rule) => rule.whenUnserved(ref));
    return { ...plan, problem: problemWith(manifest, 'unserved-kind', [lookup.message, ...hints].join('; '), true) };
  }
  // It may exist in another version.
  const other = entry?.uid ? apis.lookupAnyVersion(ref) : undefined;
  const live = other?.status === 'served' ? await context.client.get(targetOf(other.resource, ref)) : undefined;
  if (!live || live.metadata.uid !== entry?.uid) return unvalidated(plan, entry?.uid ? 'update' : 'create');
  return { ...unvalidated(plan, 'update'), live, predicted: mergedInto(live, plan.body, () => true) };
}

/** An API that does not answer fails only the objects that have changed, and holds up no others. */
function unchecked(plan: ObjectPlan, { diagnostic }: Problem, context: ObjectContext): ObjectPlan {
  const [ref, code] = [refOf(plan.body), 'api-unavailable'];
  if (!plan.digest || plan.digest !== context.inventory.get(objectKey(ref))?.digest)
    return { ...plan, problem: { diagnostic: { ...diagnostic, code }, final: false } };
  const message = diagnostic.message.replace(': ', ' was not checked: ');
  context.warn(warningAt(plan.manifest.source, code, message));
  return { ...plan, problem: undefined };
}
