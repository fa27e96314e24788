import {
  type ApprovalRequest,
  type DesiredUnit,
  type InventoryEntry,
  type ObjectPlan,
  OR_ADOPT,
  ownerOf,
  releaseOf,
  REQUESTS_PER_UNIT,
  type UnitRecord,
} from '@tenantry/apply';
import { type Cluster, TENANTS } from '@tenantry/kube';
import {
  adminNamespaceOf,
  Annotation,
  describeRef,
  INSTANCE_LABEL,
  keepMarkOf,
  keyOfObject,
  type KubeObject,
  listFirst,
  objectKey,
  type ObjectRef,
  PRUNE_TRAILER,
  refOf,
} from '@tenantry/model';
import { findRevisions } from '../release/flux-storage.ts';
import { type EarlierRelease, earlierReleaseIn, locateObjects } from './earlier-release.ts';
import { isMarked } from './operator-marks.ts';
import pLimit from 'p-limit';

const MOST_NAMED = 20;

export interface Takeover {
  /** Set until the unit comes with an approval. */
  approvalRequest?: ApprovalRequest;
  /** Why it cannot go on now. */
  refusal?: UnitRecord['outcome'];
  /** Objects of the release that are to be deleted after the grace period. */
  dropped: KubeObject[];
  /** All else that the operator has marked, in the order of freeing: the TenantNamespace comes last. */
  marked: KubeObject[];
}

/** For the first apply of a chart: what Helm and the tenant operator have left in its place. Writes nothing. */
export async function planTakeover(
  cluster: Cluster,
  desired: DesiredUnit,
  plans: readonly ObjectPlan[],
  inventory: readonly InventoryEntry[],
): Promise<Takeover | undefined> {
  const { operatorRelease } = desired.traits;
  const name = operatorRelease ?? desired.helm;
  const existing = plans.flatMap(({ live }) => live ?? []);
  if (!name || inventory.some(({ uid, unwanted }) => uid && !unwanted)) return undefined;
  // The operator's release lies in one of the unit's own namespaces.
  if (operatorRelease && existing.length === 0) return undefined;

  const release = earlierReleaseIn(await findRevisions(cluster, name), { name: name.name, namespace: name.namespace });
  const definition = operatorRelease && (await cluster.client.get({ resource: TENANTS, name: name.name }));
  const { others, unreachable } = await othersOf(cluster, release, plans, desired);
  const seen = [...existing, ...others, ...(release?.secrets ?? []), ...(definition ? [definition] : [])];
  if (!release && !seen.some(isMarked)) return undefined;

  const { approval } = desired;
  const claimed = new Set(approval?.claimed);
  const dropped = others.filter((object) => !keepMarkOf(object.metadata) && !claimed.has(keyOfObject(object)));
  const takeover = { dropped, marked: seen.filter((object) => isMarked(object) && !dropped.includes(object)) };
  const subject = `the Helm release ${name.namespace}/${name.name}`;
  // What is recorded was confirmed for an attempt that did not end.
  const recorded = new Set(inventory.filter(({ unwanted }) => unwanted).map(objectKey));
  const undecided = dropped.filter((object) => !recorded.has(keyOfObject(object))).map(refOf);
  if (!approval) {
    const concernsOperator = name.namespace === adminNamespaceOf(name.name) || seen.some(isMarked);
    return { ...takeover, approvalRequest: { dropped: undecided, concernsOperator } };
  }

  const instance = release?.secrets.at(-1)?.metadata.annotations?.[INSTANCE_LABEL] ?? desired.instance;
  if (instance !== desired.instance && desired.annotations[Annotation.adopt] !== 'true') {
    const message = `${subject} belongs to the instance "${instance}"; give this one another name, ${OR_ADOPT}`;
    return { ...takeover, refusal: { state: 'Blocked', message } };
  }
  const cause = approval.operator ?? busyCause(release) ?? unreachableCause(unreachable);
  if (cause) return { ...takeover, refusal: { state: 'Failed', message: `${subject} is not taken over: ${cause}` } };
  // A unit that cannot be applied has nothing to confirm.
  if (undecided.length === 0 || approval.confirmed || plans.some(({ problem }) => problem?.final)) return takeover;
  const remedy = `make the chart render them, or confirm it with the commit trailer "${PRUNE_TRAILER.line}" or --confirm-prune`;
  const message = `nothing is taken over yet: ${subject} would lose ${listFirst(undecided.map(describeRef).sort(), MOST_NAMED)}; ${remedy}`;
  return { ...takeover, refusal: { state: 'Blocked', message, unconfirmed: true } };
}

/** The live objects of the release that the unit does not have, and that nobody else has taken. */
async function othersOf(
  { client, discovery }: Cluster,
  release: EarlierRelease | undefined,
  plans: readonly ObjectPlan[],
  owner: DesiredUnit,
): Promise<{ others: KubeObject[]; unreachable: ObjectRef[] }> {
  if (!release) return { others: [], unreachable: [] };
  const { targets, unreachable } = locateObjects(release, await discovery.current());
  for (const { body } of plans) targets.delete(keyOfObject(body));
  for (const { object } of owner.hooks ?? []) targets.delete(keyOfObject(object));
  const found = await pLimit(REQUESTS_PER_UNIT).map(targets.values(), (target) => client.get(target));
  const others = found.filter((live): live is KubeObject => {
    if (!live || live.metadata.deletionTimestamp) return false;
    const { instance = owner.instance, unit = owner.unit } = ownerOf(live);
    const { name, namespace } = releaseOf(live) ?? release;
    const isInRelease = name === release.name && namespace === release.namespace;
    return isInRelease && instance === owner.instance && unit === owner.unit;
  });
  return { others, unreachable };
}

function busyCause(release: EarlierRelease | undefined): string | undefined {
  if (!release || !/^(?:pending-|uninstalling)/.test(release.status)) return undefined;
  return `it is ${release.status}; let Helm finish, or end that with "helm rollback"`;
}

function unreachableCause([first]: readonly ObjectRef[]): string | undefined {
  return first && `the API of its ${describeRef(first)} does not answer; see "kubectl get apiservices"`;
}
