import { amountOf, type KubeClient, NAMESPACES, type Resource, VOLUME_CLAIMS } from '@tenantry/kube';
import {
  baselineViolationsOf,
  DEFAULT_POD_SECURITY,
  describeRef,
  type Diagnostic,
  isJsonObject,
  type Json,
  type KubeObject,
  listAt,
  listFirst,
  type Manifest,
  POD_SECURITY_LABEL,
  refOf,
  sameJson,
  textAt,
  valueAt,
  warningAt,
} from '@tenantry/model';
import type { PlanContext } from '../contract/object-plan.ts';
import { ourFields } from '../objects/managed-fields.ts';

const CODE = 'default-held-back';
const STORAGE = 'requests.storage';
/** Keeps a raised limit from following what the tenant claims next. */
const STORAGE_ANNOTATION = 'tenantry.dev/raised-storage';
/** What the tenant operator's chart opens by default, as the built-in chart once did. */
const GUESSED_RANGES = { ipBlock: { cidr: '0.0.0.0/0', except: ['10.244.0.0/16', '10.96.0.0/12'] } };
const MOST_NAMED = 5;

const kind = (apiVersion: string, name: string): Resource => ({
  apiVersion,
  kind: name,
  plural: `${name.toLowerCase()}s`,
  namespaced: true,
});
const PODS = kind('v1', 'Pod');
/** These start pods later, though none may be running now. */
const WORKLOADS = [
  ...['Deployment', 'StatefulSet', 'DaemonSet'].map((name) => kind('apps/v1', name)),
  kind('batch/v1', 'CronJob'),
  kind('v1', 'ReplicationController'),
];

interface Fitted {
  object: KubeObject;
  /** What is held back, and what to do about it. */
  note?: string;
}

/**
 * Fits the defaults in a tenant's object to what its namespace already holds, so that a setting which nobody wrote
 * locks nothing out. What the repository sets is never held back.
 */
export async function withDefaultsFitted(
  manifest: Manifest,
  live: KubeObject,
  context: PlanContext,
): Promise<Manifest> {
  const { defaults = [], ...rest } = manifest;
  const { client } = context;
  const { object, note } = defaults.includes('podSecurity')
    ? await fitPodSecurity(manifest.object, live, client)
    : defaults.includes('storage')
      ? await fitStorage(manifest.object, live, client)
      : await fitRanges(manifest.object, live, client, defaults);
  if (note) context.warn(warningAt(manifest.source, CODE, `${describeRef(refOf(object))} ${note}`));
  return { ...rest, object };
}

/** For the unit's record, as it stays true long after the apply. */
export function heldBackAmong(warnings: readonly Diagnostic[]): string | undefined {
  const messages = warnings.filter(({ code }) => code === CODE).map(({ message }) => message);
  return messages.sort().join('; ') || undefined;
}

async function fitPodSecurity(object: KubeObject, live: KubeObject, client: KubeClient): Promise<Fitted> {
  const level = live.metadata.labels?.[POD_SECURITY_LABEL];
  if (level === DEFAULT_POD_SECURITY) return { object };
  const isOurs = valueAt(ourFields(live), 'f:metadata', 'f:labels', `f:${POD_SECURITY_LABEL}`) !== undefined;
  const { [POD_SECURITY_LABEL]: wanted, ...others } = object.metadata.labels ?? {};
  const labels = isOurs && level ? { ...others, [POD_SECURITY_LABEL]: level } : others;
  const asItIs = { ...object, metadata: { ...object.metadata, labels } };
  // A default does not loosen what someone else has set.
  if (level === 'restricted') return { object: isOurs ? object : asItIs };

  const { name } = live.metadata;
  const workloads = await listAll(client, WORKLOADS, name);
  const violating = [
    ...(await podsRefusedIn(client, name)),
    ...workloads
      .filter((each) => baselineViolationsOf(each).length > 0)
      .map((each) => `${each.kind} ${each.metadata.name}`),
  ];
  if (violating.length === 0) return { object };
  const note = `does not enforce Pod Security "${DEFAULT_POD_SECURITY}", which would refuse ${listFirst(violating, MOST_NAMED)}; set ${POD_SECURITY_LABEL} in the tenant's namespace labels`;
  return { object: asItIs, note };
}

/** The server answers a new level with a warning for each group of pods that break it, and one that sums those up. */
async function podsRefusedIn(client: KubeClient, name: string): Promise<string[]> {
  const warnings: string[] = [];
  const metadata = { name, labels: { [POD_SECURITY_LABEL]: DEFAULT_POD_SECURITY } };
  await client.apply(
    { resource: NAMESPACES, name },
    { apiVersion: 'v1', kind: 'Namespace', metadata },
    { dryRun: true, fieldManager: 'tenantry-pod-security', onWarning: (text) => warnings.push(text) },
  );
  if (!warnings.some((text) => text.includes('PodSecurity'))) return [];
  return warnings.filter((text) => !text.startsWith('existing pods')).map((text) => `Pod ${text}`);
}

/** A quota that is used up refuses the claim of a StatefulSet's next pod, so it leaves as much room as is in use. */
async function fitStorage(object: KubeObject, live: KubeObject, client: KubeClient): Promise<Fitted> {
  const { spec, metadata } = object;
  if (!isJsonObject(spec) || !isJsonObject(spec.hard)) return { object };
  const usual = textAt(spec.hard, STORAGE) ?? '';
  let limit = live.metadata.annotations?.[STORAGE_ANNOTATION];
  if (limit === undefined && valueAt(live, 'spec', 'hard', STORAGE) === undefined) {
    const claims = await listAll(client, [VOLUME_CLAIMS], metadata.namespace);
    const sizes = claims.map((claim) => amountOf(textAt(claim, 'spec', 'resources', 'requests', 'storage') ?? '0'));
    const needed = 2 * sizes.reduce((sum, size) => sum + size, 0);
    if (needed > amountOf(usual)) limit = `${Math.ceil(needed / 2 ** 30)}Gi`;
  }
  if (limit === undefined) return { object };
  const annotations = { ...metadata.annotations, [STORAGE_ANNOTATION]: limit };
  return {
    object: {
      ...object,
      metadata: { ...metadata, annotations },
      spec: { ...spec, hard: { ...spec.hard, [STORAGE]: limit } },
    },
    note: `allows ${limit} of storage, not ${usual}, for the claims that were there; set quota.requests.storage`,
  };
}

/** Nothing tells which addresses the pods talk to, so the guessed ranges go only where nothing runs. */
async function fitRanges(
  object: KubeObject,
  live: KubeObject,
  client: KubeClient,
  directions: readonly string[],
): Promise<Fitted> {
  const peersKey = (direction: string): string => (direction === 'ingress' ? 'from' : 'to');
  const open = directions.filter((direction) =>
    listAt(live, 'spec', direction, 0, peersKey(direction)).some((peer) => sameJson(peer, GUESSED_RANGES)),
  );
  const { spec } = object;
  if (open.length === 0 || !isJsonObject(spec)) return { object };
  if ((await listAll(client, [PODS, ...WORKLOADS], live.metadata.namespace)).length === 0) return { object };

  const rules = open.map((direction): [string, Json] => {
    const [first, ...others] = listAt(spec, direction);
    const key = peersKey(direction);
    return [direction, [{ [key]: [GUESSED_RANGES, ...listAt(first, key)] }, ...others]];
  });
  const values = open.map((direction) => `networkPolicy.${direction}.ipBlocks`).join(' and ');
  return {
    object: { ...object, spec: { ...spec, ...Object.fromEntries(rules) } },
    note: `stays open to all but ${GUESSED_RANGES.ipBlock.except.join(' and ')}, so to other tenants too unless those are the cluster's networks; set ${values}`,
  };
}

async function listAll(client: KubeClient, resources: readonly Resource[], namespace?: string): Promise<KubeObject[]> {
  const lists = await Promise.all(resources.map((resource) => client.list(resource, { namespace })));
  return lists.flatMap(({ items }) => items);
}
