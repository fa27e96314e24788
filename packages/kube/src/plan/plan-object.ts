import {
  Annotation,
  type Change,
  describeRef,
  type Diagnostic,
  digestOf,
  type FieldPath,
  isNamespace,
  isSecret,
  type KubeObject,
  type Manifest,
  objectKey,
  parseFieldPaths,
  redact,
  refOf,
  sameJson,
  secretValuesOf,
  valueAt,
  warningAt,
} from '@tenantry/model';
import type { KubeClient, Resource, Target } from '../api/client.ts';
import { ApiError } from '../api/errors.ts';
import { holdsData } from '../kinds.ts';
import { hasForeignTriggers, withTriggerState } from '../openshift/image-triggers.ts';
import { unsetRouteFieldsOf, withPortFromCluster } from '../openshift/routes.ts';
import { triggerWarnings } from '../openshift/trigger-annotation.ts';
import type { InventoryEntry } from '../records/record.ts';
import { targetOf } from '../resources.ts';
import { handedOver, mayClashWithOldFields, predictHandOver } from '../takeover/hand-over.ts';
import { objectionToTeam } from '../team/marks.ts';
import { bodyOf, type Owner, ownerOf } from './body.ts';
import { contentOf } from './content.ts';
import { injectedFieldsOf, REPLICAS, scales } from './foreign-fields.ts';
import { keepLiveFields } from './keep-live.ts';
import { fingerprintOf, ourFields } from './managed-fields.ts';
import { objectionToTaking } from './ownership.ts';
import { losesParameters } from './parameters-secret.ts';
import { causeOf, isInvalid, isMissingNamespace, type Problem, problemWith, refusalOf } from './problem.ts';

export interface ObjectPlan {
  manifest: Manifest;
  /** `skip` is for an object that cannot be looked at, may not be touched, or has done its work and gone. */
  step: 'keep' | 'write' | 'replace' | 'skip';
  body: KubeObject;
  digest: string | undefined;
  live?: KubeObject;
  /** What the server says that a write would leave. */
  predicted?: KubeObject;
  /** A write with no change only settles who owns which field. */
  change?: Change;
  /** It is adopted, and the fields of whatever deployed it become ours first. */
  handsOver?: boolean;
  problem?: Problem;
  /** It is skipped until its kind is served. Names what may bring that. */
  awaited?: string;
}

export interface ObjectContext {
  client: KubeClient;
  owner: Owner;
  inventory: ReadonlyMap<string, InventoryEntry>;
  /** Annotations of the unit's definition, which hold for each of its objects. */
  unitAnnotations: Readonly<Record<string, string>>;
  isUpcomingNamespace(name: string): boolean;
  autoscalersIn(namespace: string): Promise<KubeObject[]>;
  warn(warning: Diagnostic): void;
}

export function startPlan(manifest: Manifest, owner: Owner): ObjectPlan {
  const body = bodyOf(manifest.object, owner);
  return { manifest, step: 'skip', body, digest: isSecret(body) ? undefined : digestOf(body).slice(0, 16) };
}

/** For an object whose namespace or kind is yet to be made. */
export function unvalidated(plan: ObjectPlan, action: Change['action'] = 'create'): ObjectPlan {
  return { ...plan, step: 'write', change: { action, ...refOf(plan.body), unvalidated: true } };
}

export async function planObject(manifest: Manifest, resource: Resource, context: ObjectContext): Promise<ObjectPlan> {
  let plan = startPlan(manifest, context.owner);
  const target = targetOf(resource, refOf(manifest.object));
  try {
    if (manifest.portFrom) plan = startPlan(await withPortFromCluster(manifest, context), context.owner);
    const creation = await planNewNamespace(plan, target, context);
    if (creation) return creation;
    plan.live = await context.client.get(target);
    return await (plan.live ? planUpdate(plan, plan.live, target, context) : planCreation(plan, target, context));
  } catch (error) {
    return { ...plan, problem: refusalOf(manifest, error) };
  }
}

/** Saves a read: an unrecorded namespace is most likely new, and the dry-run of a new one has no resource version. */
async function planNewNamespace(
  plan: ObjectPlan,
  target: Target,
  context: ObjectContext,
): Promise<ObjectPlan | undefined> {
  if (!isNamespace(plan.body) || context.inventory.has(objectKey(refOf(plan.body)))) return undefined;
  const warnings: Diagnostic[] = [];
  const creation = await planCreation(plan, target, { ...context, warn: (warning) => warnings.push(warning) });
  if (!creation.predicted || creation.predicted.metadata.resourceVersion) return undefined;
  for (const warning of warnings) context.warn(warning);
  return creation;
}

async function planCreation(plan: ObjectPlan, target: Target, context: ObjectContext): Promise<ObjectPlan> {
  const entry = context.inventory.get(objectKey(refOf(plan.body)));
  if (entry?.spent && entry.digest === plan.digest) return plan;
  const creation: ObjectPlan = { ...plan, step: 'write', change: { action: 'create', ...refOf(plan.body) } };
  try {
    return { ...creation, predicted: await dryRun(plan, target, context) };
  } catch (error) {
    if (isMissingNamespace(error) && context.isUpcomingNamespace(target.namespace ?? '')) return unvalidated(plan);
    return { ...creation, problem: refusalOf(plan.manifest, error) };
  }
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
  if (losesParameters(start.body, live)) {
    const cause = 'other values have just been stored in it; they stay, and the next try uses them';
    return { ...start, problem: problemWith(manifest, 'parameters-changed', cause, false) };
  }
  if (start.digest && start.digest === entry?.digest && entry.fingerprint === fingerprintOf(live)) {
    return { ...start, step: 'keep' };
  }

  const trespass = objectionToTeam(live, context.owner);
  if (trespass) return { ...start, problem: problemWith(manifest, 'not-owned', trespass, false) };

  const holder = ownerOf(live);
  const isRecorded = entry?.uid === live.metadata.uid && holder.instance === undefined;
  if (!isRecorded && settingOf(manifest, Annotation.adopt, context) !== 'true') {
    const objection = await objectionToTaking(context.client, live, context.owner);
    if (objection) return { ...start, problem: problemWith(manifest, 'not-owned', objection, true) };
  }

  const adopted = !isRecorded && holder.instance !== context.owner.instance;
  const handed = adopted ? handedOver(live, context.owner) : undefined;
  const plan = {
    ...start,
    handsOver: Boolean(handed),
    body: await withForeignFieldsKept(start, handed ?? live, context),
  };
  const change: Change = { action: 'update', ...ref, ...(adopted && { adopted }) };
  try {
    let predicted = await dryRun(plan, target, context);
    if (handed) predicted = await predictHandOver(context.client, target, { live, predicted }, context.owner);
    if (!sameJson(contentOf(live), contentOf(predicted))) return { ...plan, step: 'write', predicted, change };
    return { ...plan, step: sameJson(ourFields(live), ourFields(predicted)) ? 'keep' : 'write' };
  } catch (error) {
    if (!isInvalid(error) || !(await isValidAsNew(start.body, target, context))) {
      return { ...plan, step: 'write', change, problem: refusalOf(manifest, error) };
    }
    if (handed && mayClashWithOldFields(error))
      return { ...plan, step: 'write', change: { ...change, unvalidated: true } };
    if (settingOf(manifest, Annotation.replace, context) === 'true' && !holdsData(ref)) {
      return { ...start, step: 'replace', change: { ...change, replaced: true } };
    }
    const remedy = holdsData(ref)
      ? 'give it a new name'
      : `annotate it with ${Annotation.replace}: "true" to delete and recreate it`;
    const problem = problemWith(manifest, 'immutable-field', `${causeOf(error)}; undo the change, or ${remedy}`, true);
    return { ...plan, step: 'write', change, problem };
  }
}

async function withForeignFieldsKept(
  { manifest, body }: ObjectPlan,
  live: KubeObject,
  context: ObjectContext,
): Promise<KubeObject> {
  const ignored = parseFieldPaths(settingOf(manifest, Annotation.ignoreFields, context) ?? '') ?? [];
  const paths: FieldPath[] = [...ignored, ...injectedFieldsOf(body, live), ...unsetRouteFieldsOf(manifest)];
  if (hasForeignTriggers(body, live))
    for (const warning of triggerWarnings(live, manifest.source, ' in the cluster')) context.warn(warning);

  const { namespace } = live.metadata;
  const mayBeScaled = namespace !== undefined && valueAt(live, ...REPLICAS) !== undefined;
  const autoscaler = mayBeScaled
    ? (await context.autoscalersIn(namespace)).find((candidate) => scales(candidate, live))
    : undefined;
  if (autoscaler) paths.push(REPLICAS);
  if (autoscaler && valueAt(body, ...REPLICAS) !== undefined && !areBothPlainManifests(context.owner, autoscaler)) {
    const message = `${describeRef(refOf(body))}: git and ${describeRef(refOf(autoscaler))} both set spec.replicas; the autoscaler wins, so remove the field`;
    context.warn(warningAt(manifest.source, 'replicas-autoscaled', message));
  }
  const fitted = withTriggerState(body, live);
  return paths.length > 0 ? keepLiveFields(fitted, live, paths) : fitted;
}

/** Reading the repository finds such a pair, and warns of it, with no cluster. */
function areBothPlainManifests(owner: Owner, other: KubeObject): boolean {
  return [owner, ownerOf(other)].every(
    ({ instance, unit }) => instance === owner.instance && unit?.startsWith('manifests/'),
  );
}

function dryRun({ manifest, body }: ObjectPlan, target: Target, context: ObjectContext): Promise<KubeObject> {
  function onWarning(text: string): void {
    const message = `${describeRef(refOf(body))}: ${redact(text, secretValuesOf(manifest.object))}`;
    context.warn(warningAt(manifest.source, 'server-warning', message));
  }
  return context.client.apply(target, body, { dryRun: true, onWarning });
}

/** The server validates an object before it notices that the name is taken. */
async function isValidAsNew(body: KubeObject, target: Target, { client }: ObjectContext): Promise<boolean> {
  try {
    await client.create(target, body, { dryRun: true });
    return true;
  } catch (error) {
    if (error instanceof ApiError) return error.reason === 'AlreadyExists';
    throw error;
  }
}

function settingOf({ object }: Manifest, annotation: string, { unitAnnotations }: ObjectContext): string | undefined {
  return object.metadata.annotations?.[annotation] ?? unitAnnotations[annotation];
}
