import { type Addons, isManaged, withoutStringData } from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import {
  groupKindOf,
  type HelmRelease,
  isJsonObject,
  keyOfObject,
  type KubeObject,
  type Manifest,
  manifestKey,
  objectKey,
  type ObjectRef,
  refOf,
  sameJson,
  valueAt,
} from '@tenantry/model';
import type { ResolvedUnit } from '../../resolved/resolved-unit.ts';
import { readHistory } from './history.ts';
import { compare, type Comparison, stemOf } from './differences.ts';
import { hasPlaceholder } from './text.ts';

/** A chart gives these a random name so that each upgrade runs a new one. */
const RUN_ONCE = ['Job.batch', 'Pod'];

export interface Setting {
  cluster: Cluster | undefined;
  instance: string;
  isPreview: boolean;
  addons: Addons;
}

/** An object that two renders give differently. */
export interface Pair extends Comparison {
  manifest: Manifest;
  isHook: boolean;
  /** The name to apply, which is the recorded one where the chart's is random. */
  name: string;
  live: KubeObject | undefined;
  /** As Helm's record has it. Read only if something is missing from `live`. */
  deployed: KubeObject | undefined;
  isRecorded: boolean;
}

export async function pairsOf(resolved: ResolvedUnit, setting: Setting): Promise<Pair[]> {
  const { manifests = [], helm, secondRender, record, digest } = resolved;
  const inventory = (record?.inventory ?? []).filter(({ uid, unwanted }) => uid && !unwanted);
  const wanted = new Set(manifests.map(manifestKey));
  const spare = inventory.filter((entry) => !wanted.has(objectKey(entry)));

  function nameOf(first: KubeObject, second: KubeObject): string {
    const { name, namespace } = first.metadata;
    const kind = groupKindOf(first);
    if (name === second.metadata.name || (RUN_ONCE.includes(kind) && record?.digest !== digest)) return name;
    const stem = stemOf(name, second.metadata.name);
    const index = spare.findIndex(
      (entry) => groupKindOf(entry) === kind && entry.namespace === namespace && entry.name.startsWith(stem),
    );
    return index < 0 ? name : (spare.splice(index, 1)[0]?.name ?? name);
  }

  let release: Promise<KubeObject[]> | undefined;
  const pairs: Pair[] = [];
  for (const isHook of [false, true]) {
    const [firsts = [], seconds = []] = isHook
      ? [helm?.hooks, secondRender?.hooks]
      : [manifests, secondRender?.manifests];
    for (const [manifest, other] of match(firsts, seconds)) {
      if (sameJson(manifest.object, other.object)) continue;
      const [first, second] = [withoutStringData(manifest.object), withoutStringData(other.object)];
      const name = isHook ? first.metadata.name : nameOf(first, second);
      const named = { ...first, metadata: { ...first.metadata, name } };
      const isMadeAnew = isHook && RUN_ONCE.includes(groupKindOf(first));
      const live = isMadeAnew ? undefined : await readLive(resolved, setting, named);
      const isSame = (ref: ObjectRef): boolean => objectKey(ref) === keyOfObject(named);
      const isRecorded = inventory.some(isSame) || (!isMadeAnew && record?.helm?.hookObjects?.some(isSame) === true);

      const comparison = compare(first, second, live);
      const gaps = comparison.differences.filter((each) => each.live === undefined || hasPlaceholder(each.live));
      // With no inventory, the unit may be taking over a release, or have lost its record.
      const mayHaveHad = isRecorded || (inventory.length === 0 && !isMadeAnew && !setting.isPreview);
      let deployed: KubeObject | undefined;
      if (setting.cluster && helm && mayHaveHad && (gaps.length > 0 || lacksKeys(first, live))) {
        const objects = await (release ??= readDeployed(setting.cluster, helm, setting.addons));
        deployed = objects.find((object) =>
          isSame({ namespace: named.metadata.namespace && helm.namespace, ...refOf(object) }),
        );
      }
      const earlier = compare(first, second, deployed).differences;
      for (const [index, difference] of comparison.differences.entries()) {
        if (gaps.includes(difference)) difference.live = earlier[index]?.live;
        if (difference.live === '') Object.assign(difference, { live: undefined, isEmptied: true });
      }
      pairs.push({ manifest, isHook, name, live, deployed, isRecorded, ...comparison });
    }
  }
  return pairs;
}

function lacksKeys({ data }: KubeObject, live: KubeObject | undefined): boolean {
  return isJsonObject(data) && Object.keys(data).some((key) => valueAt(live, 'data', key) === undefined);
}

async function readDeployed(cluster: Cluster, helm: HelmRelease, addons: Addons): Promise<KubeObject[]> {
  const { deployed } = await readHistory(cluster, helm, addons);
  return deployed ? [...deployed.objects, ...deployed.hooks].map(withoutStringData) : [];
}

export async function readLive(
  { unit, record }: ResolvedUnit,
  { cluster, instance, isPreview }: Setting,
  object: KubeObject,
): Promise<KubeObject | undefined> {
  if (!cluster) return undefined;
  const lookup = (await cluster.discovery.current()).lookup(object);
  if (lookup.status !== 'served') return undefined;
  const { namespace, name } = object.metadata;
  const live = await cluster.client.get({ resource: lookup.resource, namespace, name });
  return live && isPreview && !(await isManaged(cluster, live, { instance, unit: unit.id }, record)) ? undefined : live;
}

/** By identity, and those with random names in Helm's order. */
function match(firsts: readonly Manifest[], seconds: readonly Manifest[]): [Manifest, Manifest][] {
  const keys = new Set(firsts.map(manifestKey));
  const left = [...seconds];
  return firsts.flatMap((first): [Manifest, Manifest][] => {
    const same = left.findIndex((second) => manifestKey(second) === manifestKey(first));
    const index =
      same >= 0
        ? same
        : left.findIndex((second) => second.object.kind === first.object.kind && !keys.has(manifestKey(second)));
    const [second] = index < 0 ? [] : left.splice(index, 1);
    return second ? [[first, second]] : [];
  });
}
