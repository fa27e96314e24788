import { ApiError, type Cluster } from '@tenantry/kube';
import { compareText, groupKindOf, type KubeObject, type ObjectRef, valueAt } from '@tenantry/model';
import { conditionOf, failed, type Health, isBehind, numberAt, progressing } from '../health/rule.ts';
import type { Cause } from './cause.ts';
import { justStartedCause } from './container-causes.ts';
import { readableEventsOf } from './events.ts';
import { withLog } from './log.ts';
import { awaitsOtherPods, hasGone } from './mending.ts';
import { causesOfPod, refusalCause } from './pod-causes.ts';
import { changedAt, createdAt, hasEnded, isReady, isWorkingToAnEnd, phaseOf } from './pod-status.ts';
import { hasPods, podsOf, type WorkloadPods } from './workload-pods.ts';

export interface CauseContext {
  /** Whether something that is under way is going to write this object. */
  isComing?: (ref: ObjectRef) => boolean;
  /** The unit's last message. While it has one its workloads are doubted, as a container can be ready before a crash. */
  lastMessage?: string;
}

export interface WorkloadHealth extends Health {
  /** Set if the message is that of a cause. */
  cause?: Cause;
}

/** Puts the cause that a workload's pods or events give in place of its counts, which say little and keep changing. */
export async function withCause(
  cluster: Cluster,
  workload: KubeObject,
  health: Health,
  context: CauseContext = {},
): Promise<WorkloadHealth> {
  if (!hasPods(workload) || !hasBeenSeen(workload)) return health;
  const [isJob, isPod] = [groupKindOf(workload) === 'Job.batch', groupKindOf(workload) === 'Pod'];
  const isOver = isJob ? health.status === 'failed' : isPod && hasEnded(workload);
  const isAtRest = isJob || isOver || valueAt(workload, 'spec', 'paused') === true;
  if (health.status === 'healthy' && (isAtRest || !context.lastMessage)) return health;
  try {
    const pods = await podsOf(cluster.client, workload);
    const cause = await findCause(cluster, pods, isJob || isOver, isOver);
    if (health.status === 'healthy' && !cause?.crash) {
      // One pod that lasts speaks for its revision, as a large workload may always have a new one.
      const [early, ...others] = pods.current.filter(isReady).map((pod) => justStartedCause(pod, cluster.client.now()));
      return early && others.every(Boolean) ? { ...progressing(early.message), cause: early } : health;
    }
    if (!cause) return health;
    const message = isOver ? await withLog(cluster, cause) : cause.message;
    // Such as "the rollout passed its deadline", which is followed by counts.
    if (health.status === 'failed' && !isPod)
      return { ...failed(`${health.message.split(': ')[0]}: ${message}`), cause };
    // How often its pods may crash is for a Job's backoffLimit to say, and work that is under way is left to end.
    const goesOn = cause.crash ? isJob : pods.current.some(isWorkingToAnEnd);
    const hasFailed = isOver || (!goesOn && (await isFinal(cluster, cause, workload, context)));
    return { ...(hasFailed ? failed : progressing)(message), cause };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return health;
  }
}

/** Until its controller has seen the latest spec, there are no pods of it to look at. */
function hasBeenSeen(workload: KubeObject): boolean {
  const observed = numberAt(workload, 'status', 'observedGeneration');
  if (observed !== undefined) return !isBehind(workload, observed);
  return ['startTime', 'conditions', 'containerStatuses'].some((field) => valueAt(workload, 'status', field));
}

async function findCause(
  cluster: Cluster,
  pods: WorkloadPods,
  runsToAnEnd: boolean,
  isOver: boolean,
): Promise<Cause | undefined> {
  // An evicted pod stays around after it has been replaced. A Job that gives up deletes those that still run.
  const counts = (pod: KubeObject): boolean =>
    runsToAnEnd
      ? phaseOf(pod) !== 'Succeeded' && (isOver || !pod.metadata.deletionTimestamp)
      : !hasEnded(pod) && !pod.metadata.deletionTimestamp;
  const cause =
    (await causeAmong(cluster, pods.current.filter(counts))) ??
    (isOver ? undefined : await causeOfAbsence(cluster, pods));
  if (cause || pods.controller?.kind !== 'StatefulSet') return cause;
  // A StatefulSet replaces no pod while one is not ready, not even that one.
  const ofOld = await causeAmong(cluster, pods.old.filter(counts));
  return ofOld && { message: `in a pod of an earlier revision, ${ofOld.message}` };
}

/** Events are read for one pod: the one whose status is the worst. */
async function causeAmong(cluster: Cluster, pods: readonly KubeObject[]): Promise<Cause | undefined> {
  const now = cluster.client.now();
  const [worst] = pods
    .map((pod) => ({ pod, cause: causesOfPod(pod, [], now).sort(worstFirst)[0] }))
    .filter(({ pod, cause }) => cause ?? !isReady(pod))
    // Of a Job's tries the last counts. Of pods that are starting, the first has had the most time.
    .sort((left, right) => worstFirst(left.cause, right.cause) || ageRank(left.pod) - ageRank(right.pod));
  if (!worst) return undefined;
  const { pod } = worst;
  for (const cause of causesOfPod(pod, await readableEventsOf(cluster, pod), now).sort(worstFirst))
    if (!(await hasGone(cluster.client, cause))) return cause;
  return undefined;
}

function worstFirst(left: Cause | undefined, right: Cause | undefined): number {
  const rankOf = (cause: Cause | undefined): number => (cause ? Number(cause.failsAt === undefined) : 2);
  const isOfTries = [left, right].every((cause) => cause?.crash && hasEnded(cause.crash.pod));
  return rankOf(left) - rankOf(right) || (isOfTries ? 0 : compareText(left?.message ?? '', right?.message ?? ''));
}

function ageRank(pod: KubeObject): number {
  return hasEnded(pod) ? -createdAt(pod) : createdAt(pod);
}

/** Why the controller has fewer pods than it wants. */
async function causeOfAbsence(cluster: Cluster, pods: WorkloadPods): Promise<Cause | undefined> {
  const { controller, current } = pods;
  if (!controller) return undefined;
  const { namespace } = controller.metadata;
  const wanted = numberAt(controller, 'status', 'desiredNumberScheduled') ?? numberAt(controller, 'spec', 'replicas');
  const own = [...current, ...(controller.kind.startsWith('Replica') ? [] : pods.old)].filter((pod) => !hasEnded(pod));
  if (own.length >= (wanted ?? 1)) return undefined;

  // The condition keeps the words of the first refusal, and events those of the last.
  const condition = conditionOf(controller, 'ReplicaFailure', 'True');
  const lastCreatedAt = Math.max(0, ...current.map(createdAt));
  const events = await readableEventsOf(cluster, controller);
  const refusals = events.filter(({ reason, lastAt }) => reason === 'FailedCreate' && lastAt >= lastCreatedAt);
  const said = refusals[0]?.message ?? condition?.explanation;
  if (said === undefined) return undefined;
  const firstAt = condition
    ? changedAt(controller, 'ReplicaFailure')
    : Math.min(...refusals.map((each) => each.firstAt));
  const cause = refusalCause(said, namespace, Math.max(firstAt, lastCreatedAt));
  if (await hasGone(cluster.client, cause, namespace)) return undefined;
  // Once these are up, old pods go and make room.
  return cause.quota && pods.old.length > 0 && !current.every(isReady) ? { message: cause.message } : cause;
}

async function isFinal(cluster: Cluster, cause: Cause, workload: KubeObject, context: CauseContext): Promise<boolean> {
  if (cluster.client.now() < (cause.failsAt ?? Infinity) || (cause.missing && context.isComing?.(cause.missing)))
    return false;
  return !(await awaitsOtherPods(cluster, cause, workload.metadata.namespace));
}
