import { contentOf, type Resource, type Target, targetOf } from '@tenantry/kube';
import {
  Annotation,
  type Change,
  describeRef,
  type Diagnostic,
  digestOf,
  isCrd,
  isNamespace,
  isSecret,
  keyOfObject,
  type KubeObject,
  type Manifest,
  objectKey,
  redact,
  refOf,
  sameJson,
  secretValuesOf,
  valueAt,
  warningAt,
} from '@tenantry/model';
import { rulesFor } from '../contract/addons.ts';
import type { ObjectPlan } from '../contract/object-plan.ts';
import { bodyOf, ownerOf } from '../objects/body.ts';
import { fieldPathsOf } from '../objects/content.ts';
import { handedOver, predictHandOver, withDataApplied } from '../objects/hand-over.ts';
import { fingerprintOf, ourFields } from '../objects/managed-fields.ts';
import { losesParameters } from '../objects/parameters-secret.ts';
import { takenClusterIp } from '../objects/service-addresses.ts';
import { objectionToTeam } from '../team/marks.ts';
import type { Owner } from '../unit/desired-unit.ts';
import { type Applied, applyFitted, crdNameOf, type FitOptions } from './apply-fitted.ts';
import type { ObjectContext } from './context.ts';
import { REPLICAS, withForeignFieldsKept } from './foreign-fields.ts';
import { withDefaultsFitted } from './hold-back.ts';
import { holdsOthersData, objectionToOverwriting, objectionToTaking, saysAdopt } from './ownership.ts';
import { planPatch } from './plan-patch.ts';
import { planReplacement } from './plan-replacement.ts';
import { isMissingNamespace, isSchemaMismatch, problemWith, refusalOf } from './problem.ts';
import { leftTo, writerOf } from './shared-crds.ts';
import { planSparingPods } from './spare-pods.ts';

export function startPlan(manifest: Manifest, owner: Owner): ObjectPlan {
  const body = bodyOf(manifest.object, owner);
  return { manifest, step: 'skip', body, digest: isSecret(body) ? undefined : digestOf(body).slice(0, 16) };
}

/** For an object that the server cannot judge before some other part of the change is there. */
export function unvalidated(plan: ObjectPlan, action: Change['action'] = 'create'): ObjectPlan {
  return { ...plan, step: 'write', change: { action, ...refOf(plan.body), unvalidated: true } };
}

export async function planObject(manifest: Manifest, resource: Resource, context: ObjectContext): Promise<ObjectPlan> {
  let plan = startPlan(manifest, context.owner);
  const target = targetOf(resource, refOf(manifest.object));
  try {
    const resolved = await withRulesResolved(manifest, context);
    if (resolved !== manifest) plan = startPlan(resolved, context.owner);
    const creation = await planNewNamespace(plan, target, context);
    if (creation) return creation;
    plan.live = await context.client.get(target);
    // Defaults that were once applied as they stand are never held back again.
    const hasNewDefaults = manifest.defaults && plan.digest !== context.inventory.get(keyOfObject(plan.body))?.digest;
    if (plan.live && hasNewDefaults && !(await context.mustNotRead(plan.live)))
      plan = { ...startPlan(await withDefaultsFitted(manifest, plan.live, context), context.owner), live: plan.live };
    return await (plan.live ? planUpdate(plan, plan.live, target, context) : planCreation(plan, target, context));
  } catch (error) {
    return { ...plan, problem: refusalOf(manifest, error) };
  }
}

export async function withRulesResolved(manifest: Manifest, context: ObjectContext): Promise<Manifest> {
  let resolved = manifest;
  for (const rule of rulesFor(context.addons, manifest.object, 'resolve'))
    resolved = await rule.resolve(resolved, context);
  return resolved;
}

/** Saves a read: an unrecorded namespace is most likely new, and the dry-run of a new one has no resource version. */
async function planNewNamespace(
  plan: ObjectPlan,
  target: Target,
  context: ObjectContext,
): Promise<ObjectPlan | undefined> {
  if (!isNamespace(plan.body) || context.inventory.has(keyOfObject(plan.body))) return undefined;
  const warnings: Diagnostic[] = [];
  const creation = await planCreation(plan, target, { ...context, warn: (warning) => warnings.push(warning) });
  if (!creation.predicted || creation.predicted.metadata.resourceVersion) return undefined;
  for (const warning of warnings) context.warn(warning);
  return creation;
}

async function planCreation(plan: ObjectPlan, target: Target, context: ObjectContext): Promise<ObjectPlan> {
  const entry = context.inventory.get(keyOfObject(plan.body));
  if (entry?.spent && entry.digest === plan.digest) return plan;
  const { body, fittedTo, object: predicted, error } = await dryRun(plan, target, context);
  const creation: ObjectPlan = { ...plan, body, fittedTo, step: 'write', change: { action: 'create', ...refOf(body) } };
  const refusal = error ?? (await takenClusterIp(context.client, body));
  if (!refusal) return { ...creation, predicted };
  if (isMissingNamespace(refusal) && context.isUpcomingNamespace(target.namespace ?? '')) return unvalidated(plan);
  return { ...creation, problem: refusalOf(plan.manifest, refusal) };
}

async function planUpdate(
  start: ObjectPlan,
  live: KubeObject,
  target: Target,
  context: ObjectContext,
): Promise<ObjectPlan> {
  const { manifest } = start;
  const ref = refOf(manifest.object);
  const entry = context.inventory.get(objectKey(ref));
  if (live.metadata.deletionTimestamp) {
    return {
      ...start,
      problem: problemWith(
        manifest,
        'terminating',
        'it is being deleted, and is created again once it has gone',
        false,
      ),
    };
  }
  // Replicas that gave way to an autoscaler are due once that has gone, though neither git nor the object has changed.
  const mayBeOverruled =
    entry?.overruled ?? ![undefined, null, valueAt(live, ...REPLICAS)].includes(valueAt(start.body, ...REPLICAS));
  const { client, owner, addons } = context;
  const holder = ownerOf(live);
  const writer = writerOf(live, context);
  // The unit that wrote a shared CRD no longer defines it.
  const isInherited = isCrd(live) && !writer && holder.instance === owner.instance && holder.unit !== owner.unit;
  const isAsRecorded = start.digest && start.digest === entry?.digest && entry.fingerprint === fingerprintOf(live);
  if (isAsRecorded && !mayBeOverruled && !isInherited && !entry.fittedTo) return { ...start, step: 'keep' };
  if (writer) return leftTo(writer, start, (await dryRun(start, target, context)).object, context);

  const crossTeamConflict = objectionToTeam(live, owner);
  if (crossTeamConflict) return { ...start, problem: problemWith(manifest, 'not-owned', crossTeamConflict, false) };

  const isRecorded = entry?.uid === live.metadata.uid && (holder.instance === undefined || isInherited);
  const mayTake = isRecorded || saysAdopt(manifest.object, context.unitAnnotations);
  const objection = isRecorded
    ? undefined
    : await objectionToTaking(context.cluster, live, owner, addons.ownership, mayTake);
  if (objection) return { ...start, problem: problemWith(manifest, 'not-owned', objection.cause, !objection.isActive) };

  const adopted = !isRecorded && holder.instance !== owner.instance;
  const isOthersData = !mayTake && (await holdsOthersData(client, live, owner, addons.ownership));
  // What someone has put in the place of git's object is drift: git's keys win, and the others stay.
  const isRecreated = entry?.uid !== undefined && !entry.unwanted;
  const handed = adopted && !(isOthersData && isRecreated) ? handedOver(live, owner.traits) : undefined;
  const guardsData = isOthersData && !isRecreated;
  if (await context.mustNotRead(live)) {
    const plan = await planUnread(start, target, context, adopted);
    return guardsData ? withDataUncompared(plan, live, handed, context) : plan;
  }

  if (losesParameters(start.body, live)) {
    const cause = 'other values have just been stored in it; they stay, and the next try uses them';
    return { ...start, problem: problemWith(manifest, 'parameters-changed', cause, false) };
  }
  const plan = {
    ...start,
    handsOver: Boolean(handed),
    ...(await withForeignFieldsKept(start, handed ?? live, context)),
  };
  const loss = guardsData ? objectionToOverwriting(live, withDataApplied(handed ?? live, plan.body)) : undefined;
  if (loss) return { ...start, problem: problemWith(manifest, 'not-owned', loss, true) };

  const change: Change = { action: 'update', ...ref, ...(adopted && { adopted }) };
  const { body, fittedTo, object, error } = await dryRun(plan, target, context);
  const write: ObjectPlan = { ...plan, body, fittedTo, step: 'write' };
  const patched = error && (await planPatch(client, target, { live, owned: handed ?? live, body }, error));
  if (error && !patched) {
    const refused = await planReplacement({ ...write, change }, start, live, error, target, context);
    const lost = refused.step === 'replace' && guardsData ? objectionToOverwriting(live, start.body) : undefined;
    return lost ? { ...start, problem: problemWith(manifest, 'not-owned', lost, true) } : refused;
  }
  const after =
    object && handed
      ? await predictHandOver(client, target, { live, predicted: object }, owner.traits)
      : (object ?? patched?.predicted ?? live);
  const spared =
    object && body !== plan.body
      ? await planSparingPods(context, target, { live, body, applied: object, predicted: after })
      : undefined;
  const { predicted, ...patch } = spared ?? patched ?? { predicted: after };
  if (!sameJson(contentOf(live), contentOf(predicted))) return { ...write, ...patch, predicted, change };
  return { ...write, ...patch, step: !patched && sameJson(ourFields(live), ourFields(after)) ? 'keep' : 'write' };
}

/** For a preview of someone else's object. The server's answer is dropped, as even a refusal tells of the live values. */
async function planUnread(
  start: ObjectPlan,
  target: Target,
  context: ObjectContext,
  adopted: boolean,
): Promise<ObjectPlan> {
  const { manifest, body } = start;
  const fields = fieldPathsOf(manifest.object);
  const change: Change = { action: 'update', ...refOf(body), ...(adopted && { adopted }), fields };
  const { error } = await applyFitted(context.cluster, target, body, fittingOf(start, target, context));
  return { ...start, step: 'write', change, ...(isSchemaMismatch(error) && { problem: refusalOf(manifest, error) }) };
}

/** Only the names of keys count here, so that a right guess at a value reads as a wrong one does. */
function withDataUncompared(
  plan: ObjectPlan,
  live: KubeObject,
  handed: KubeObject | undefined,
  context: ObjectContext,
): ObjectPlan {
  const { manifest, body } = plan;
  const kept = withDataApplied(handed ?? live, body, live);
  const loss = objectionToOverwriting(live, kept);
  if (loss) return { ...plan, problem: problemWith(manifest, 'not-owned', loss, true) };
  const message = `${describeRef(refOf(body))}: it exists, and a preview does not compare its data; applying is blocked if git would change a value, unless it has ${Annotation.adopt}: "true"`;
  context.warn(warningAt(manifest.source, 'not-compared', message));
  return plan;
}

function dryRun(plan: ObjectPlan, target: Target, context: ObjectContext): Promise<Applied> {
  const options = { ...fittingOf(plan, target, context), onWarning: warnerOf(plan, 'server-warning', context) };
  return applyFitted(context.cluster, target, plan.body, options);
}

/** The options of a dry-run. A field is not unknown while a change to its CRD is yet to come. */
export function fittingOf(plan: ObjectPlan, { resource }: Target, context: ObjectContext): FitOptions {
  const isCrdChanging = context.upcoming.some(
    ({ ref, action }) => action === 'write' && isCrd(ref) && ref.name === crdNameOf(resource),
  );
  return {
    dryRun: true,
    dropsUnknownFields: context.dropsUnknownFields && !isCrdChanging,
    onFit: warnerOf(plan, 'object-adjusted', context),
  };
}

function warnerOf({ manifest, body }: ObjectPlan, code: string, context: ObjectContext): (text: string) => void {
  return (text) => {
    const message = `${describeRef(refOf(body))}: ${redact(text, secretValuesOf(manifest.object))}`;
    context.warn(warningAt(manifest.source, code, message));
  };
}
