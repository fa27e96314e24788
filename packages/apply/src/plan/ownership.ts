import type { Cluster, KubeClient } from '@tenantry/kube';
import {
  Annotation,
  areOfOneKind,
  groupKindOf,
  isJsonObject,
  isNamespace,
  isSecret,
  keyOfObject,
  type KubeObject,
  listAt,
  objectKey,
  textAt,
  valueAt,
} from '@tenantry/model';
import type { Claim, OwnershipRule } from '../contract/rules.ts';
import { ownerOf } from '../objects/body.ts';
import { isOfOwnRelease, releaseOf } from '../objects/helm-marks.ts';
import { hookStateOf } from '../records/hook-state.ts';
import type { InventoryEntry, UnitRecord } from '../records/record.ts';
import { readRecord } from '../records/store.ts';
import { ownClientOf } from '../team/confine.ts';
import type { Claimant, Owner } from '../unit/desired-unit.ts';

// What belongs to someone else is taken only if git says `adopt`, and a preview never shows its values.

export const OR_ADOPT = `or annotate it with ${Annotation.adopt}: "true" to take it over`;

/** `annotations` are those of the unit's definition, which hold for each of its objects. */
export function saysAdopt(object: KubeObject, annotations: Readonly<Record<string, string>> = {}): boolean {
  return (object.metadata.annotations?.[Annotation.adopt] ?? annotations[Annotation.adopt]) === 'true';
}

/** Why `owner` may not take this object. Undefined if it may. `adopts` is what git says. It looks at no value. */
export async function objectionToTaking(
  cluster: Cluster,
  live: KubeObject,
  owner: Claimant,
  rules: readonly OwnershipRule[],
  adopts: boolean,
): Promise<Claim | undefined> {
  const { instance, unit } = ownerOf(live);
  const isMarkedOurs = instance === owner.instance && unit === owner.unit;
  for (const rule of isMarkedOurs ? [] : rules) {
    const claim = await rule.claimOn?.(cluster, live);
    if (claim && (claim.isActive || !adopts) && !(await isOurs(cluster.client, live, owner))) return claim;
  }
  const cause = adopts ? undefined : await objectionByMarks(cluster.client, live, owner, rules);
  return cause === undefined ? undefined : { cause, isActive: false };
}

async function objectionByMarks(
  client: KubeClient,
  live: KubeObject,
  owner: Claimant,
  rules: readonly OwnershipRule[],
): Promise<string | undefined> {
  const holder = ownerOf(live);
  const other = otherOwnerOf(live, owner, rules);
  if (other && !(await isOurs(client, live, owner)))
    return `it belongs to ${other}; remove it from this repository, ${OR_ADOPT}`;

  if (!owner.traits.exclusiveNamespaces || !isNamespace(live)) return undefined;
  if (holder.instance !== undefined) {
    const isOfPeer = holder.unit !== owner.unit && areOfOneKind(owner.unit, holder.unit);
    return isOfPeer ? `it belongs to ${holder.unit ?? ''}; rename the tenant, ${OR_ADOPT}` : undefined;
  }
  for (const rule of rules) if (await rule.madeNamespace?.(client, live, owner)) return undefined;
  return `it exists and was not made for this tenant; rename the tenant, ${OR_ADOPT}`;
}

/** Whether this is a Secret or ConfigMap with values that someone else has put in. */
export async function holdsOthersData(
  client: KubeClient,
  live: KubeObject,
  owner: Owner,
  rules: readonly OwnershipRule[],
): Promise<boolean> {
  if (dataOf(live).size === 0 || (await isOurs(client, live, owner))) return false;
  for (const rule of rules) if (await rule.wroteData?.(client, live, owner)) return false;
  return true;
}

/** For an object that `holdsOthersData`: why it may not become `next` unless that says `adopt`. */
export function objectionToOverwriting(live: KubeObject, next: KubeObject): string | undefined {
  const wanted = dataOf(next);
  const lost = [...dataOf(live)].filter(([key, value]) => wanted.get(key) !== value).map(([key]) => key);
  const losses = Object.entries({
    remove: lost.filter((key) => !wanted.has(key)),
    change: lost.filter((key) => wanted.has(key)),
  }).flatMap(([verb, keys]) =>
    keys.length > 0 ? `${verb} its key${keys.length > 1 ? 's' : ''} ${keys.join(', ')}` : [],
  );
  if (losses.length === 0) return undefined;
  return `it exists, and adopting it would ${losses.join(' and ')}; give it another name or the same data, ${OR_ADOPT}`;
}

/** The values of a Secret or ConfigMap by key, as bytes, less the empty ones. */
function dataOf(object: KubeObject): Map<string, string> {
  if (!isSecret(object) && groupKindOf(object) !== 'ConfigMap') return new Map();
  const entries = ['data', 'binaryData'].flatMap((field) => {
    const [map, encoding] = [object[field], isSecret(object) || field === 'binaryData' ? 'base64' : 'utf8'] as const;
    return Object.keys(isJsonObject(map) ? map : {}).map(
      (key) => [key, Buffer.from(textAt(map, key) ?? '', encoding).toString('latin1')] as const,
    );
  });
  return new Map(entries.filter(([, value]) => value !== ''));
}

/**
 * Whether a preview may read the object: only if a unit has recorded it. Marks prove nothing, as they stay on what git
 * has let go. `own` is what the previewed unit has recorded.
 */
export async function isManaged(
  cluster: Cluster,
  live: KubeObject,
  { instance, unit }: Owner,
  own: ({ inventory: readonly InventoryEntry[] } & Pick<UnitRecord, 'helm' | 'hooks'>) | undefined,
): Promise<boolean> {
  // What a takeover drops was never in git.
  const has = (record: typeof own): boolean =>
    (record?.inventory ?? []).some(({ uid, adopted, unwanted }) => uid === live.metadata.uid && !(adopted && unwanted));
  if (has(own)) return true;
  const holder = ownerOf(live);
  if (holder.instance !== instance || holder.unit === undefined) return false;
  if (holder.unit !== unit) return has(await readRecord(ownClientOf(cluster), instance, holder.unit));
  return (hookStateOf(own)?.hookObjects ?? []).some((hook) => objectKey(hook) === keyOfObject(live));
}

/** Our marks stay on what git has let go, so another unit's count only while its record has the object. */
async function isOurs(client: KubeClient, live: KubeObject, owner: Owner): Promise<boolean> {
  const { instance, unit = owner.unit } = ownerOf(live);
  if (instance !== owner.instance) return false;
  // A team reads no records, and gets this far only with objects of its own.
  if (unit === owner.unit || owner.team !== undefined) return true;
  return isRecordedBy(client, { instance, unit }, live);
}

export async function isRecordedBy(client: KubeClient, { instance, unit }: Owner, live: KubeObject): Promise<boolean> {
  const record = await readRecord(client, instance, unit);
  const entries = [...record.inventory, ...(hookStateOf(record)?.hookObjects ?? [])];
  return entries.some((entry) => objectKey(entry) === keyOfObject(live));
}

function otherOwnerOf(live: KubeObject, owner: Owner, rules: readonly OwnershipRule[]): string | undefined {
  const { instance } = ownerOf(live);
  if (instance !== undefined && instance !== owner.instance) return `the instance "${instance}"`;
  return controllerOf(live, rules) ?? otherReleaseOf(live, owner);
}

function controllerOf(live: KubeObject, rules: readonly OwnershipRule[]): string | undefined {
  const unmarked = rules.reduce((object, rule) => rule.unmarked?.(object) ?? object, live);
  const reference = listAt(unmarked, 'metadata', 'ownerReferences').find((one) => valueAt(one, 'controller'));
  if (!reference) return undefined;
  return `the controller of ${textAt(reference, 'kind') ?? ''} ${textAt(reference, 'name') ?? ''}`;
}

function otherReleaseOf(live: KubeObject, owner: Owner): string | undefined {
  const release = isOfOwnRelease(live, owner) ? undefined : releaseOf(live);
  return release && `the Helm release ${release.namespace}/${release.name}`;
}
