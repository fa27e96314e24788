import { type Cluster, withoutStringData } from '@tenantry/kube';
import { groupKindOf, type KubeObject, type Manifest, objectKey, refOf, sameJson } from '@tenantry/model';
import type { SurveyedUnit } from '../surveyed-unit.ts';
import { compare, type Comparison, stemOf } from './differences.ts';

/** A chart gives these a random name so that each upgrade runs a new one. */
const RUN_ONCE = ['Job.batch', 'Pod'];

/** An object that two renders give differently. */
export interface Pair extends Comparison {
  manifest: Manifest;
  isHook: boolean;
  /** The name to apply, which is the recorded one where the chart's is random. */
  name: string;
  live: KubeObject | undefined;
  isRecorded: boolean;
}

export async function pairsOf(surveyed: SurveyedUnit, cluster: Cluster | undefined): Promise<Pair[]> {
  const { manifests = [], helm, twin, record, digest } = surveyed;
  const inventory = (record?.inventory ?? []).filter(({ uid, unwanted }) => uid && !unwanted);
  const wanted = new Set(manifests.map(keyOf));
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

  const pairs: Pair[] = [];
  for (const isHook of [false, true]) {
    const [firsts = [], seconds = []] = isHook ? [helm?.hooks, twin?.hooks] : [manifests, twin?.manifests];
    for (const [manifest, other] of match(firsts, seconds)) {
      if (sameJson(manifest.object, other.object)) continue;
      const [first, second] = [withoutStringData(manifest.object), withoutStringData(other.object)];
      const name = isHook ? first.metadata.name : nameOf(first, second);
      const named = { ...first, metadata: { ...first.metadata, name } };
      const isMadeAnew = isHook && RUN_ONCE.includes(groupKindOf(first));
      const live = cluster && !isMadeAnew ? await readLive(cluster, named) : undefined;
      const isRecorded = inventory.some((entry) => objectKey(entry) === objectKey(refOf(named)));
      pairs.push({ manifest, isHook, name, live, isRecorded, ...compare(first, second, live) });
    }
  }
  return pairs;
}

export async function readLive({ client, discovery }: Cluster, object: KubeObject): Promise<KubeObject | undefined> {
  const lookup = (await discovery.current()).lookup(object);
  const { namespace, name } = object.metadata;
  return lookup.status === 'served' ? client.get({ resource: lookup.resource, namespace, name }) : undefined;
}

/** By identity, and those with random names in Helm's order. */
function match(firsts: readonly Manifest[], seconds: readonly Manifest[]): [Manifest, Manifest][] {
  const keys = new Set(firsts.map(keyOf));
  const left = [...seconds];
  return firsts.flatMap((first): [Manifest, Manifest][] => {
    const same = left.findIndex((second) => keyOf(second) === keyOf(first));
    const index =
      same >= 0
        ? same
        : left.findIndex((second) => second.object.kind === first.object.kind && !keys.has(keyOf(second)));
    const [second] = index < 0 ? [] : left.splice(index, 1);
    return second ? [[first, second]] : [];
  });
}

function keyOf({ object }: Manifest): string {
  return objectKey(refOf(object));
}
