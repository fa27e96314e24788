import { type ApplyStep, type InventoryEntry, type ObjectRule, ownClientOf, type PlanContext } from '@tenantry/apply';
import { ApiError, CONFIG_MAPS, type KubeClient, SECRETS, type Target } from '@tenantry/kube';
import {
  Annotation,
  dataOf,
  describeRef,
  isJsonObject,
  type Json,
  type JsonObject,
  keyOfObject,
  type KubeObject,
  type Manifest,
  objectKey,
  type ObjectRef,
  refOf,
  restartSourcesOf,
  sameJson,
  textAt,
  warningAt,
  waveOf,
} from '@tenantry/model';
import { createKey, readKey, stampOf } from './stamp.ts';

const STAMPS = ['spec', 'template', 'metadata', 'annotations', 'tenantry.dev/restarted-for'];
/** For a plan that cannot know the stamp, or must not show it. */
const UNKNOWN = '(new value)';

/** Rolls a workload when the data of a Secret or ConfigMap that it names changes, by a stamp on its pod template. */
export const restartRule: ObjectRule = {
  appliesTo: () => true,
  resolve: withStamps,
  follows({ object }) {
    const stamps = new Map(
      textAt(object, ...STAMPS)
        ?.split(',')
        .map((item) => item.split('=') as [string, string]),
    );
    const objects = restartSourcesOf(object).map((ref) => ({ ...ref, stamp: stamps.get(nameOf(ref)) }));
    return objects.length > 0 ? { objects } : undefined;
  },
  hasMoved: hasDataChanged,
};

/** Makes the key before the first stamp needs it, since planning writes nothing. */
export const restartStep: ApplyStep = {
  apply: ({ cluster, task, fence }) => ({
    async beforePlan() {
      const client = ownClientOf(cluster);
      if (!task.manifests.some(({ object }) => restartSourcesOf(object).length > 0) || (await readKey(client)))
        return undefined;
      await fence();
      await createKey(client);
      return undefined;
    },
  }),
};

async function withStamps(manifest: Manifest, context: PlanContext): Promise<Manifest> {
  const { object, source } = manifest;
  const refs = restartSourcesOf(object);
  if (refs.length === 0) return manifest;
  const key = await readKey(context.ownClient);
  const recorded = context.inventory.get(keyOfObject(object))?.follows?.objects ?? [];

  async function stampFor(ref: ObjectRef): Promise<string | undefined> {
    const found = await afterApplying(ref, object, context);
    if (found) return key && found !== UNKNOWN ? stampOf(key, refOf(object), found) : UNKNOWN;
    const message = `${describeRef(refOf(object))}: ${describeRef(ref)}, which its ${Annotation.restartOn} names, does not exist`;
    context.warn(warningAt(source, 'restart-on-missing', message));
    // New pods may not start without it, so the old ones stay.
    return recorded.find((each) => objectKey(each) === objectKey(ref))?.stamp;
  }
  const stamps = await Promise.all(refs.map(stampFor));
  const items = refs.flatMap((ref, index) => (stamps[index] ? `${nameOf(ref)}=${stamps[index]}` : []));
  return { ...manifest, object: withValueAt(object, STAMPS, items.join(',')) as KubeObject };
}

/** The object as the workload's new pods will find it. */
async function afterApplying(
  ref: ObjectRef,
  workload: KubeObject,
  context: PlanContext,
): Promise<KubeObject | typeof UNKNOWN | undefined> {
  const plan = await context.planOf(ref);
  if (!plan) return context.client.get(targetOf(ref));
  const isWrittenLater = plan.prerequisite ?? waveOf(plan.body, true) > waveOf(workload, true);
  if (!plan.change || isWrittenLater) return plan.live;
  const isSame = plan.live && plan.predicted && sameJson(dataOf(plan.live), dataOf(plan.predicted));
  // A pull request gets no stamp of data that it has chosen, which it could compare with earlier ones.
  return context.isPreview && !isSame ? UNKNOWN : (plan.predicted ?? plan.body);
}

async function hasDataChanged(client: KubeClient, entry: InventoryEntry): Promise<boolean> {
  try {
    const key = await readKey(client);
    for (const { stamp, ...ref } of entry.follows?.objects ?? []) {
      const live = await client.get(targetOf(ref));
      if (live && (!key || stampOf(key, entry, live) !== stamp)) return true;
    }
    return false;
  } catch (error) {
    // Its unit is then planned, and fails alone if it must.
    if (error instanceof ApiError) return true;
    throw error;
  }
}

function nameOf({ kind, name }: ObjectRef): string {
  return `${kind}/${name}`;
}

function targetOf({ kind, namespace, name }: ObjectRef): Target {
  return { resource: kind === 'Secret' ? SECRETS : CONFIG_MAPS, namespace, name };
}

function withValueAt(parent: Json | undefined, [key = '', ...rest]: readonly string[], value: string): JsonObject {
  const map = isJsonObject(parent) ? parent : {};
  return { ...map, [key]: rest.length > 0 ? withValueAt(map[key], rest, value) : value };
}
