import { type Cluster, targetOf } from '@tenantry/kube';
import {
  describeRef,
  groupKindOf,
  groupOf,
  isCrd,
  isNamespace,
  isSecret,
  keepMarkOf,
  keyOfObject,
  type KubeObject,
  listAt,
  objectKey,
  type ObjectRef,
  RBAC_GROUP,
  refOf,
  textAt,
  valueAt,
} from '@tenantry/model';
import type { ObjectPlan, Problem } from '../contract/object-plan.ts';
import { addressesOf } from '../objects/service-addresses.ts';
import { ownClientOf } from '../team/confine.ts';
import type { Upcoming } from '../unit/desired-unit.ts';
import { stageOf } from '../unit/stages.ts';
import { crdNameOf } from './apply-fitted.ts';
import { isDenial, isOutage } from './problem.ts';

// The server judges each object by the cluster as it is. This tells which other part of a change may lift a refusal.

const ADMISSION = 'admissionregistration.k8s.io';
const POLICY_BINDING = { apiVersion: `${ADMISSION}/v1`, kind: 'ValidatingAdmissionPolicyBinding' };

interface Refusal {
  object: KubeObject;
  code: string;
  text: string;
  /** The name that the object's CRD would have. */
  crd: string | undefined;
  read: (ref: ObjectRef) => Promise<KubeObject | undefined>;
}

interface Rule {
  /** Where it has a say: `anywhere`, or what `scopesOf` gives for the objects that it may refuse. */
  scope(ref: ObjectRef): string;
  explains: (refusal: Refusal, ref: ObjectRef) => boolean | Promise<boolean>;
  /** Whether it fails because a server that it calls is down. */
  isDown?: Rule['explains'];
}

const anywhere = (): string => 'anywhere';
const inNamespace = (ref: ObjectRef): string => `namespace ${isNamespace(ref) ? ref.name : (ref.namespace ?? '')}`;
const byName = ({ kind, name }: ObjectRef): string => `${kind} ${name}`;
const ofGroup = ({ name }: ObjectRef): string => `group ${name.slice(name.indexOf('.') + 1)}`;

function naming(scope: Rule['scope'], words: (name: string) => string): Rule {
  return { scope, explains: ({ text }, { name }) => text.includes(words(name)) };
}

async function namesWebhookOf({ text, read }: Refusal, ref: ObjectRef): Promise<boolean> {
  const webhooks = text.includes('webhook "') ? listAt(await read(ref), 'webhooks') : [];
  return webhooks.some((webhook) => text.includes(`webhook "${textAt(webhook, 'name') ?? ''}"`));
}

const WEBHOOKS: Rule = { scope: anywhere, explains: namesWebhookOf, isDown: namesWebhookOf };
const isOfApiService = ({ object, text }: Refusal, { name }: ObjectRef): boolean =>
  isOutage(text) && name === object.apiVersion.split('/').reverse().join('.');

const RULES = new Map<string, Rule>(
  Object.entries({
    'CustomResourceDefinition.apiextensions.k8s.io': {
      scope: ofGroup,
      explains: ({ crd, code, text }, { name }) =>
        name === crd &&
        (text.includes('conversion webhook') ||
          (['invalid-object', 'immutable-field'].includes(code) && !isDenial(text))),
      isDown: ({ crd, text }, { name }) => name === crd && text.includes('conversion webhook'),
    },
    'APIService.apiregistration.k8s.io': { scope: ofGroup, explains: isOfApiService, isDown: isOfApiService },
    Namespace: {
      scope: inNamespace,
      // Its labels choose a Pod Security level, and the policies and webhooks that apply.
      explains: ({ text }) => isDenial(text) || /violates PodSecurity|serviceaccount "default" not found/.test(text),
    },
    ResourceQuota: naming(inNamespace, (name) => `quota: ${name}`),
    LimitRange: {
      scope: inNamespace,
      explains: ({ text }) =>
        /(?:usage|ratio) per (?:Container|Pod|PersistentVolumeClaim) is|: must specify /.test(text),
    },
    ServiceAccount: naming(inNamespace, (name) => `serviceaccount "${name}" not found`),
    [`Role.${RBAC_GROUP}`]: naming(inNamespace, (name) => `${RBAC_GROUP} "${name}" not found`),
    [`ClusterRole.${RBAC_GROUP}`]: naming(byName, (name) => `${RBAC_GROUP} "${name}" not found`),
    'PriorityClass.scheduling.k8s.io': {
      scope: () => 'priorities',
      explains: ({ text }, { name }) =>
        text.includes(`no PriorityClass with name ${name} `) ||
        text.includes(`PriorityClass ${name} is already marked`),
    },
    'RuntimeClass.node.k8s.io': naming(byName, (name) => `RuntimeClass "${name}" not found`),
    'StorageClass.storage.k8s.io': naming(byName, () => 'must support resize'),
    [`ValidatingAdmissionPolicy.${ADMISSION}`]: naming(anywhere, (name) => `ValidatingAdmissionPolicy '${name}'`),
    [groupKindOf(POLICY_BINDING)]: naming(anywhere, (name) => `with binding '${name}'`),
    [`ValidatingWebhookConfiguration.${ADMISSION}`]: WEBHOOKS,
    [`MutatingWebhookConfiguration.${ADMISSION}`]: WEBHOOKS,
    Service: {
      scope: () => 'addresses',
      async explains({ object, text, read }, ref) {
        const taken = text.includes('already allocated') ? addressesOf(await read(ref)) : [];
        return addressesOf(object).some((address) => taken.includes(address));
      },
      isDown: ({ text }, { name, namespace = '' }) => text.includes(`//${name}.${namespace}.svc`),
    },
  } satisfies Record<string, Rule>),
);

/** Undefined for what refuses no other object. */
export function scopeOf(ref: ObjectRef): string | undefined {
  return RULES.get(groupKindOf(ref))?.scope(ref);
}

/** The scopes of whatever may refuse this object. */
export function scopesOf(object: KubeObject): string[] {
  const named = Object.entries({
    RuntimeClass: textAt(object, 'spec', 'runtimeClassName'),
    StorageClass: textAt(object, 'spec', 'storageClassName'),
    ClusterRole: textAt(object, 'roleRef', 'name'),
  }).flatMap(([kind, name]) => (name ? `${kind} ${name}` : []));
  return [
    anywhere(),
    `group ${groupOf(object.apiVersion)}`,
    ...(object.metadata.namespace ? [inNamespace(refOf(object))] : []),
    ...(addressesOf(object).length > 0 ? ['addresses'] : []),
    ...(textAt(object, 'spec', 'priorityClassName') || object.globalDefault ? ['priorities'] : []),
    ...(isCrd(object) ? [ofGroup(refOf(object))] : []),
    ...named,
  ];
}

/** What a unit's writes mean for other objects. A change to what it runs may bring its webhooks and APIs back. */
export function upcomingIn(unit: string, all: readonly ObjectRef[], changed: readonly ObjectRef[]): Upcoming[] {
  const repairs = changed.some((ref) => stageOf(ref) === 'workload' || isSecret(ref));
  const served = repairs ? all.filter((ref) => RULES.get(groupKindOf(ref))?.isDown) : [];
  return [
    ...changed.map((ref): Upcoming => ({ ref, unit, action: 'write' })),
    ...served.map((ref): Upcoming => ({ ref, unit, action: 'repair' })),
  ];
}

export function upcomingAmong(unit: string, plans: readonly ObjectPlan[]): Upcoming[] {
  const refsOf = (some: readonly ObjectPlan[]): ObjectRef[] => some.map(({ body }) => refOf(body));
  return upcomingIn(unit, refsOf(plans), refsOf(plans.filter(({ change, problem }) => change && !problem)));
}

/** The first of `candidates` after which the server may take the object. */
export async function prerequisiteOf(
  cluster: Cluster,
  object: KubeObject,
  { diagnostic: { code, message: text } }: Problem,
  candidates: readonly Upcoming[],
): Promise<Upcoming | undefined> {
  if (!['invalid-object', 'immutable-field', 'refused', 'api-unavailable'].includes(code)) return undefined;
  const apis = await cluster.discovery.current();
  // A team cannot read what refuses its objects. Nothing that is read here is shown.
  async function read(ref: ObjectRef): Promise<KubeObject | undefined> {
    const lookup = apis.lookupAnyVersion(ref);
    return lookup.status === 'served' ? ownClientOf(cluster).get(targetOf(lookup.resource, ref)) : undefined;
  }
  const lookup = apis.lookup(object);
  const refusal = {
    object,
    code,
    text,
    read,
    crd: lookup.status === 'served' ? crdNameOf(lookup.resource) : undefined,
  };
  const [, binding] = /with binding '([^']*)'/.exec(text) ?? [];
  const parameters = binding && valueAt(await read({ ...POLICY_BINDING, name: binding }), 'spec', 'paramRef');
  const scopes = scopesOf(object);

  for (const candidate of candidates) {
    const { ref, action } = candidate;
    const rule = RULES.get(groupKindOf(ref));
    if (objectKey(ref) === keyOfObject(object)) continue;
    if (action === 'repair') {
      if (isOutage(text) && (await rule?.isDown?.(refusal, ref))) return candidate;
    } else if (rule && scopes.includes(rule.scope(ref)) && (await rule.explains(refusal, ref))) {
      if (action === 'write' || (await liftsByGoing(ref, read))) return candidate;
    } else if (action === 'write' && textAt(parameters, 'name') === ref.name) return candidate;
  }
  return undefined;
}

async function liftsByGoing(ref: ObjectRef, read: Refusal['read']): Promise<boolean> {
  // These refuse only what needs them.
  if (isCrd(ref) || isNamespace(ref) || ref.kind === 'StorageClass') return false;
  const live = await read(ref);
  return !live || !keepMarkOf(live.metadata);
}

/** Each round is written in stages: first the changes that lift a refusal, and last what waits for a repair. */
export function roundsOf(writes: readonly ObjectPlan[]): ObjectPlan[][] {
  const needed = writes.flatMap(({ prerequisite }) => (prerequisite?.action === 'write' ? prerequisite.ref : []));
  const keys = new Set(needed.map(objectKey));
  const roundOf = ({ body, live, prerequisite }: ObjectPlan): number =>
    prerequisite?.action === 'repair' ? 2 : live && keys.has(keyOfObject(body)) ? 0 : 1;
  return [0, 1, 2].map((round) => writes.filter((plan) => roundOf(plan) === round));
}

/** As in "applied after …". */
export function describeUpcoming({ ref, action, unit }: Upcoming, own: string): string {
  const what = { write: 'the change to', delete: 'the deletion of', repair: 'the change to what serves' }[action];
  return `${what} ${describeRef(ref)}${unit === own ? '' : ` (${unit})`}`;
}
