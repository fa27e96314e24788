import {
  applyFitted,
  type ApplyTask,
  awaitCrds,
  bodyOf,
  causeOf,
  type Claimant,
  DataLoss,
  type Fence,
  healthOf,
  type HealthSource,
  holdsOthersData,
  isInvalid,
  isRecordedBy,
  numberAt,
  objectionToOverwriting,
  objectionToTaking,
  objectionToTeam,
  ownClientOf,
  ownerOf,
  type OwnershipRule,
  reasonToKeep,
  saysAdopt,
  type Turn,
  withCause,
  withLog,
} from '@tenantry/apply';
import { ApiError, type Cluster, hasStatus, type Target, targetOf } from '@tenantry/kube';
import {
  generatedName,
  groupKindOf,
  hasHookMark,
  type Hook,
  isCrd,
  isJsonObject,
  keyOfObject,
  type KubeObject,
  listAt,
  objectKey,
  type ObjectRef,
  redact,
  refOf,
  secretValuesOf,
  textAt,
  valueAt,
} from '@tenantry/model';
import { namePrefixOf, runsToAnEnd } from './order.ts';

const STARTED_ANNOTATION = 'tenantry.dev/hook-started';

export type HookStatus = { status: 'succeeded' | 'absent' } | ({ status: 'running' | 'failed' } & Trouble);

interface Trouble {
  detail: string;
  /** The detail is a cause that its pods give. */
  hasCause?: boolean;
  /** A pod of it is running. */
  isAtWork?: boolean;
  /** No pod of it can start until something is changed. */
  isStuck?: boolean;
  /** With the log, of a container that is restarted in its pod. The Job deletes that pod when it gives up. */
  crash?: string;
}

type HookOwner = Claimant & Partial<Pick<ApplyTask, 'annotations' | 'dropsUnknownFields' | 'handedOver'>>;

/** The hook could not be started, so trying again repeats no work. */
export class HookRefusal extends Error {
  constructor(
    message: string,
    readonly final = false,
  ) {
    super(message);
  }
}

/** Creates, looks at and deletes the objects of one unit's hooks. */
export class HookObjects {
  /** `regular` has the keys of the unit's other objects, as a chart may give one object both ways. */
  constructor(
    private readonly cluster: Cluster,
    private readonly owner: HookOwner,
    private readonly ownership: readonly OwnershipRule[],
    private readonly health: HealthSource,
    private readonly fence: Fence,
    private readonly regular: ReadonlySet<string> = new Set(),
  ) {}

  now(): number {
    return this.cluster.client.now();
  }

  async turnOf({ object: hook, deleteOn, byHelm }: Hook, releaseNamespace: string): Promise<Turn> {
    const { discovery } = this.cluster;
    let lookup = (await discovery.current()).lookup(hook);
    if (lookup.status !== 'served') lookup = (await discovery.refresh()).lookup(hook);
    if (lookup.status !== 'served') throw new HookRefusal(`the cluster does not serve its kind in ${hook.apiVersion}`);
    const namespace = lookup.resource.namespaced ? hook.metadata.namespace || releaseNamespace : undefined;
    const ttl = groupKindOf(hook) === 'Job.batch' ? valueAt(hook, 'spec', 'ttlSecondsAfterFinished') : undefined;
    const [since, prefix] = [new Date(this.now()).toISOString(), namePrefixOf(hook)];
    // We choose the name, so that it is recorded before the object exists.
    const name = prefix ? generatedName(prefix, [this.owner.unit, hook.metadata.name, since]) : hook.metadata.name;
    return {
      ref: { ...refOf(hook), namespace, name },
      since,
      ttl: typeof ttl === 'number' ? ttl : undefined,
      deleteOn,
      untilHealthy: !byHelm || undefined,
    };
  }

  async look(turn: Turn): Promise<HookStatus> {
    const { live } = await this.#find(turn.ref);
    return live?.metadata.annotations?.[STARTED_ANNOTATION] === turn.since
      ? hookStatusOf(this.cluster, live, turn, this.health)
      : { status: 'absent' };
  }

  /** It does not exist, or may not be read, and so could not be deleted either. */
  isOutOfReach({ ref }: Turn): Promise<boolean> {
    return this.#find(ref).then(
      ({ live }) => !live,
      (error: unknown) => hasStatus(error, 403),
    );
  }

  /** `absent` while the object of an earlier run is still being deleted. */
  async start(hook: KubeObject, turn: Turn): Promise<HookStatus> {
    try {
      const { target, live } = await this.#find(turn.ref);
      if (!target) throw new HookRefusal(`the cluster does not serve its kind in ${hook.apiVersion}`);
      const objection = live && (await this.#objectionTo(live, hook, turn));
      if (objection) throw new HookRefusal(objection);
      if (live && !(await this.#makeRoom(live, this.#bodyOf(hook, turn), target, turn))) return { status: 'absent' };
      await this.fence();
      const { dropsUnknownFields } = this.owner;
      const { object: created, error } = await applyFitted(this.cluster, target, this.#bodyOf(hook, turn), {
        dropsUnknownFields,
      });
      if (error) throw error;
      const late = isCrd(created) ? await awaitCrds(this.cluster, [created]) : undefined;
      return late ? { status: 'failed', detail: late } : await hookStatusOf(this.cluster, created, turn, this.health);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      throw new HookRefusal(redact(causeOf(error), secretValuesOf(hook)), isInvalid(error));
    }
  }

  /** Lets a Job that has ended delete itself, if it asked to. */
  async restoreTtl({ ref, ttl }: Turn): Promise<void> {
    if (ttl === undefined) return;
    const { target, live } = await this.#find(ref);
    if (!target || !live || !this.#isOurHook(live)) return;
    await this.fence();
    await this.cluster.client.patch(target, { spec: { ttlSecondsAfterFinished: ttl } }, { type: 'merge' });
  }

  /** False if the object stays, and stays ours. */
  async delete(ref: ObjectRef): Promise<boolean> {
    const { target, live } = await this.#find(ref);
    if (!target || !live || !this.#isOurHook(live)) return true;
    if (await this.#mustStay(live)) return false;
    await this.fence();
    await this.cluster.client.delete(target, { uid: live.metadata.uid });
    return true;
  }

  async #objectionTo(live: KubeObject, hook: KubeObject, turn: Turn): Promise<string | undefined> {
    const [{ client }, { owner }] = [this.cluster, this];
    const holder = ownerOf(live);
    if (this.#isOurs(live)) return undefined;
    if (await this.#hasMovedHere(live)) return objectionToTeam(live, owner);
    if (holder.instance !== undefined)
      return `it belongs to ${holder.unit ?? 'a unit'} of the instance "${holder.instance}"; rename it`;
    // The unit's plan has decided on these.
    if (this.regular.has(keyOfObject(live))) return undefined;
    // Helm leaves no mark on the hooks that it has run, other than what the chart wrote.
    if (!hasHookMark(live)) return 'an object of that name exists, and is no hook; rename the hook';
    const adopts = saysAdopt(hook, owner.annotations);
    const objection = await objectionToTaking(this.cluster, live, owner, this.ownership, adopts);
    if (objection || adopts || !(await holdsOthersData(client, live, owner, this.ownership))) return objection?.cause;
    return objectionToOverwriting(live, this.#bodyOf(hook, turn));
  }

  /** It bears the marks of another unit, which no longer has that hook. */
  async #hasMovedHere(live: KubeObject): Promise<boolean> {
    const { instance, unit } = ownerOf(live);
    if (instance !== this.owner.instance || unit === undefined || !hasHookMark(live)) return false;
    if (this.owner.handedOver?.some((entry) => objectKey(entry) === keyOfObject(live))) return true;
    return !(await isRecordedBy(ownClientOf(this.cluster), { instance, unit }, live));
  }

  async #makeRoom(live: KubeObject, next: KubeObject, target: Target, { deleteOn }: Turn): Promise<boolean> {
    const { client } = this.cluster;
    const replaces = deleteOn.includes('before-hook-creation');
    if (runsToAnEnd(live)) {
      // A Job that stayed in place would never run again.
      const loses = await new DataLoss(this.cluster).ofRecreating(live, next);
      if (loses) throw new HookRefusal(`deleting its last run would lose ${loses}; give the hook a new name`);
    } else if (!replaces || (await this.#mustStay(live, next))) {
      return !live.metadata.deletionTimestamp;
    }
    await this.fence();
    await client.delete(target, { uid: live.metadata.uid });
    return !(await client.get(target, { metadataOnly: true }));
  }

  #bodyOf(hook: KubeObject, { ref, since, ttl }: Turn): KubeObject {
    const { instance, unit, team } = this.owner;
    const annotations = { ...hook.metadata.annotations, [STARTED_ANNOTATION]: since };
    const metadata = { ...hook.metadata, name: ref.name, namespace: ref.namespace, annotations };
    const { spec } = hook;
    const kept = ttl !== undefined && isJsonObject(spec) && { spec: { ...spec, ttlSecondsAfterFinished: undefined } };
    return bodyOf({ ...hook, metadata, ...kept }, { instance, unit, team });
  }

  async #mustStay(live: KubeObject, next?: KubeObject): Promise<boolean> {
    // Helm's own mark does not stop a delete policy.
    const isProtected = !runsToAnEnd(live) && reasonToKeep(live, false)?.byHelm === false;
    if (isProtected || this.regular.has(keyOfObject(live))) return true;
    return (await new DataLoss(this.cluster).ofRecreating(live, next)) !== undefined;
  }

  #isOurs(live: KubeObject): boolean {
    const { instance, unit } = ownerOf(live);
    return instance === this.owner.instance && unit === this.owner.unit;
  }

  #isOurHook(live: KubeObject): boolean {
    return this.#isOurs(live) && hasHookMark(live);
  }

  async #find(ref: ObjectRef): Promise<{ target?: Target; live?: KubeObject }> {
    const { client, discovery } = this.cluster;
    const apis = await discovery.current();
    const exact = apis.lookup(ref);
    const lookup = exact.status === 'served' ? exact : apis.lookupAnyVersion(ref);
    if (lookup.status === 'unknown') throw new ApiError(503, '', `the API ${ref.apiVersion} does not answer`);
    if (lookup.status !== 'served') return {};
    const target = targetOf(lookup.resource, ref);
    return { target, live: await client.get(target) };
  }
}

async function hookStatusOf(
  cluster: Cluster,
  live: KubeObject,
  { untilHealthy }: Turn,
  health: HealthSource,
): Promise<HookStatus> {
  // Helm waits for Jobs and Pods alone.
  if (!untilHealthy && !['Job.batch', 'Pod'].includes(groupKindOf(live))) return { status: 'succeeded' };
  if (!runsToAnEnd(live)) {
    const { status, message } = await health.of(live);
    if (status === 'healthy') return { status: 'succeeded' };
    return { status: status === 'progressing' ? 'running' : 'failed', detail: message };
  }
  const phase = textAt(live, 'status', 'phase') ?? '';
  const isComplete = listAt(live, 'status', 'conditions').some(
    (condition) => textAt(condition, 'type') === 'Complete' && textAt(condition, 'status') === 'True',
  );
  if (isComplete || phase === 'Succeeded') return { status: 'succeeded' };
  const own = healthOf(live);
  const { status, message, cause } = await withCause(cluster, live, own);
  const hasFailed = live.kind === 'Job' ? own.status === 'failed' : ['Failed', 'Error'].includes(phase);
  const isAtWork =
    live.kind === 'Pod'
      ? phase === 'Running' && status !== 'failed'
      : phase === 'Running' || Boolean(numberAt(live, 'status', 'ready'));
  const isRestarted = textAt(cause?.crash?.pod, 'spec', 'restartPolicy') === 'OnFailure';
  return {
    status: hasFailed ? 'failed' : 'running',
    detail: live.kind === 'Workflow' ? (textAt(live, 'status', 'message') ?? phase) : message,
    hasCause: cause !== undefined,
    isAtWork,
    isStuck: status === 'failed' && !isAtWork,
    crash: cause && isRestarted && !hasFailed ? await withLog(cluster, cause) : undefined,
  };
}
