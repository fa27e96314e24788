import {
  type Cluster,
  FIELD_MANAGER,
  hasStatus,
  type KubeClient,
  pollFor,
  type Resource,
  type Target,
  targetOf,
} from '@tenantry/kube';
import {
  isJsonObject,
  isNamespace,
  isParametersSecret,
  type JsonObject,
  type KubeObject,
  listAt,
  refOf,
  sameJson,
  textAt,
} from '@tenantry/model';
import type { ObjectPlan, Problem } from '../contract/object-plan.ts';
import { bodyOf, ownerOf } from '../objects/body.ts';
import { orphansOnReplace } from '../objects/data-loss.ts';
import { handOverFields } from '../objects/hand-over.ts';
import { isOurEntry } from '../objects/managed-fields.ts';
import { writeParameters } from '../objects/parameters-secret.ts';
import { applyFitted } from '../plan/apply-fitted.ts';
import type { ObjectContext } from '../plan/context.ts';
import { planObject } from '../plan/plan-object.ts';
import { describeUpcoming, prerequisiteOf } from '../plan/prerequisites.ts';
import { apiUnavailable, isInvalid, isMissingNamespace, problemWith, refusalOf } from '../plan/problem.ts';
import type { Fence } from '../records/task.ts';
import { type DesiredUnit, kindNeed, namespaceNeed, type Upcoming } from '../unit/desired-unit.ts';
import { stageOf } from '../unit/stages.ts';

const REPLACEMENT_WAIT_MS = 5000;
const ATTEMPTS = 4;
/** No stored object has this version. The server ignores it when it creates, and otherwise reports a conflict. */
const ONLY_IF_ABSENT = '1';

export interface Writer {
  cluster: Cluster;
  desired: DesiredUnit;
  context: ObjectContext;
  fence: Fence;
  /** What has just been written or deleted, which the server may take a moment to go by. */
  recent: readonly Upcoming[];
  /** How much of that moment is left. It begins with the first call. */
  settlingMs(): number;
}

/** `fittedTo` is that of the last plan, which may be newer than the unit's. */
export type Written =
  { object: KubeObject; fittedTo?: string; problem?: never } | { object?: never; fittedTo?: never; problem: Problem };

export async function writeObject(plan: ObjectPlan, writer: Writer): Promise<Written> {
  const { cluster, desired, context, recent } = writer;
  const causeAmong = (candidates: readonly Upcoming[], { problem }: Written): Promise<Upcoming | undefined> =>
    problem ? prerequisiteOf(cluster, plan.body, problem, candidates) : Promise.resolve(undefined);

  // What is refused only for its new namespace cannot exist yet, and needs no second look.
  const isUnseen = plan.change?.unvalidated && (plan.live ?? plan.prerequisite ?? stageOf(plan.body) === 'custom');
  let written = await writeOnce(plan, writer, Boolean(isUnseen));
  if (await causeAmong(recent, written)) {
    await pollFor(writer.settlingMs(), async () => {
      written = await writeOnce(plan, writer, true);
      return (await causeAmong(recent, written)) ? undefined : true;
    });
  }
  const awaits = await causeAmong(context.upcoming, written);
  if (!awaits || !written.problem) return written;
  const { diagnostic } = written.problem;
  const message = `${diagnostic.message}; waiting for ${describeUpcoming(awaits, desired.unit)}`;
  return { problem: { diagnostic: { ...diagnostic, code: 'applied-later', message }, final: false, awaits } };
}

async function writeOnce(plan: ObjectPlan, writer: Writer, plansAgain: boolean): Promise<Written> {
  const { manifest } = plan;
  const lookup = (await writer.cluster.discovery.current()).lookup(manifest.object);
  if (lookup.status === 'unknown') return { problem: apiUnavailable(manifest) };
  if (lookup.status !== 'served') return notYetMade(plan, kindNeed(manifest.object), writer);
  try {
    return await writeWithRetries(plan, lookup.resource, writer, plansAgain);
  } catch (error) {
    const need = namespaceNeed(manifest.object.metadata.namespace ?? '');
    if (isMissingNamespace(error) && need in writer.desired.providers) return notYetMade(plan, need, writer);
    return { problem: refusalOf(manifest, error) };
  }
}

async function writeWithRetries(
  first: ObjectPlan,
  resource: Resource,
  writer: Writer,
  plansAgain: boolean,
): Promise<Written> {
  const target = targetOf(resource, refOf(first.body));
  for (let attempt = 1; ; attempt++) {
    const plan = plansAgain || attempt > 1 ? await planObject(first.manifest, resource, writer.context) : first;
    if (plan !== first && plan.problem) return { problem: plan.problem };
    try {
      await writer.fence();
      if (plan.step === 'replace') return await replace(plan, target, writer);
      return { object: await write(plan, target, writer), fittedTo: plan.fittedTo };
    } catch (error) {
      if (createsNamespace(plan) && hasStatus(error, 409) && !(await isOwn(target, writer))) {
        const cause = 'it has just been created by someone else; the next try goes by what it holds';
        return { problem: problemWith(plan.manifest, 'already-exists', cause, false) };
      }
      // A body that had no dry-run may need to be fitted.
      const isStale = hasStatus(error, 409) || (plan.change?.unvalidated && isInvalid(error));
      if (!isStale || attempt === ATTEMPTS) throw error;
    }
  }
}

/** A request is sent again when its answer is lost, and may then find what it has made. */
async function isOwn(target: Target, { cluster, desired: { instance, unit } }: Writer): Promise<boolean> {
  const live = await cluster.client.get(target, { metadataOnly: true });
  return live !== undefined && sameJson(ownerOf(live), { instance, unit });
}

async function write(plan: ObjectPlan, target: Target, writer: Writer): Promise<KubeObject> {
  const { client } = writer.cluster;
  if (isParametersSecret(plan.body)) return writeParameters(client, target, plan);
  const live = plan.handsOver && plan.live && (await handOverFields(client, target, plan.live, writer.desired.traits));
  if (plan.patch && plan.live) return patchAndApply(client, target, live || plan.live, plan.patch, plan);
  return client.apply(target, guarded(live ? { ...plan, live } : plan, writer));
}

/** The patch makes the whole change at once. The rest leaves its fields to the apply, which can later remove them. */
async function patchAndApply(
  client: KubeClient,
  target: Target,
  live: KubeObject,
  patch: JsonObject,
  { body, managedEntry }: ObjectPlan,
): Promise<KubeObject> {
  const at = (object: JsonObject, { metadata: { resourceVersion } }: KubeObject): JsonObject => ({
    ...object,
    metadata: { ...(isJsonObject(object.metadata) && object.metadata), resourceVersion },
  });
  const patched = await client.patch(target, at(patch, live), { type: 'merge' });
  let object = managedEntry ? patched : await client.apply(target, body);
  for (let attempt = 1; ; attempt++) {
    const others = listAt(object, 'metadata', 'managedFields').filter(
      (entry) => textAt(entry, 'manager') !== FIELD_MANAGER || (!managedEntry && isOurEntry(entry)),
    );
    const managedFields = managedEntry ? [...others, managedEntry] : others;
    try {
      return await client.patch(target, at({ metadata: { managedFields } }, object), { type: 'merge' });
    } catch (error) {
      // Its controller is likely to write the status just now.
      if (!hasStatus(error, 409) || attempt === 2 * ATTEMPTS) throw error;
      object = (await client.get(target)) ?? object;
    }
  }
}

/** A body that was fitted to the live object holds only while that object stays as it was read. */
function guarded(plan: ObjectPlan, { desired }: Writer): KubeObject {
  const { manifest, body, live } = plan;
  const at = (resourceVersion?: string): KubeObject => ({ ...body, metadata: { ...body.metadata, resourceVersion } });
  if (createsNamespace(plan)) return at(ONLY_IF_ABSENT);
  return !live || sameJson(body, bodyOf(manifest.object, desired)) ? body : at(live.metadata.resourceVersion);
}

/** The objects in it are then written unread, so it must really be new. */
function createsNamespace({ body, change }: ObjectPlan): boolean {
  return isNamespace(body) && change?.action === 'create';
}

async function replace(
  { manifest, body, live }: ObjectPlan,
  target: Target,
  { cluster, context: { dropsUnknownFields }, fence }: Writer,
): Promise<Written> {
  const { client } = cluster;
  const propagation = live && orphansOnReplace(live, body) ? 'Orphan' : 'Background';
  await client.delete(target, { uid: live?.metadata.uid, propagation });
  const gone = await pollFor(REPLACEMENT_WAIT_MS, async () =>
    (await client.get(target, { metadataOnly: true })) ? undefined : true,
  );
  if (!gone)
    return {
      problem: problemWith(manifest, 'terminating', 'the object that it replaces is still being deleted', false),
    };
  await fence();
  const { object, fittedTo, error } = await applyFitted(cluster, target, body, { dropsUnknownFields });
  if (error) throw error;
  return { object, fittedTo };
}

function notYetMade({ manifest }: ObjectPlan, need: string, { desired }: Writer): Written {
  const provider = desired.providers[need] ?? desired.unit;
  return {
    problem: problemWith(
      manifest,
      'missing-prerequisite',
      `it needs the ${need}, which ${provider} has not made yet`,
      false,
    ),
  };
}
