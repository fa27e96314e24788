import {
  Annotation,
  areOfOneKind,
  describeRef,
  type FieldPath,
  groupKindOf,
  keepMarkOf,
  keyOfObject,
  type KubeObject,
  parseFieldPaths,
  refOf,
  scales,
  stringifyJson,
  valueAt,
  warningAt,
} from '@tenantry/model';
import { rulesFor } from '../contract/addons.ts';
import type { ObjectPlan } from '../contract/object-plan.ts';
import { ownerOf } from '../objects/body.ts';
import { keepLiveFields } from '../objects/keep-live.ts';
import { fieldsOfOthers } from '../objects/managed-fields.ts';
import type { Claimant } from '../unit/desired-unit.ts';
import { type ObjectContext, settingOf } from './context.ts';

export const REPLICAS: FieldPath = ['spec', 'replicas'];

const CA_BUNDLES: Record<string, FieldPath | undefined> = {
  'MutatingWebhookConfiguration.admissionregistration.k8s.io': ['webhooks', '*', 'clientConfig', 'caBundle'],
  'ValidatingWebhookConfiguration.admissionregistration.k8s.io': ['webhooks', '*', 'clientConfig', 'caBundle'],
  'CustomResourceDefinition.apiextensions.k8s.io': ['spec', 'conversion', 'webhook', 'clientConfig', 'caBundle'],
  'APIService.apiregistration.k8s.io': ['spec', 'caBundle'],
};

/** Fields that a controller fills in, and that git therefore does not win. */
function injectedFieldsOf(desired: KubeObject, live: KubeObject): FieldPath[] {
  const kind = groupKindOf(desired);
  if (kind === 'ClusterRole.rbac.authorization.k8s.io' && desired.aggregationRule) return [['rules']];
  const bundle = valueAt(CA_BUNDLES, kind) as FieldPath | undefined;
  return bundle && stringifyJson(fieldsOfOthers(live)).includes('"f:caBundle"') ? [bundle] : [];
}

/** The body that leaves alone the fields in which the cluster wins over git. */
export async function withForeignFieldsKept(
  { manifest, body }: ObjectPlan,
  live: KubeObject,
  context: ObjectContext,
): Promise<Pick<ObjectPlan, 'body' | 'overruled'>> {
  const ignored = parseFieldPaths(settingOf(manifest, Annotation.ignoreFields, context) ?? '') ?? [];
  const paths: FieldPath[] = [...ignored, ...injectedFieldsOf(body, live)];
  let fitted = body;
  for (const rule of rulesFor(context.addons, body, 'keepLive')) {
    const kept = rule.keepLive({ manifest, body: fitted, live }, context);
    paths.push(...kept.paths);
    fitted = kept.body ?? fitted;
  }

  const { namespace } = live.metadata;
  const mayBeScaled = namespace !== undefined && valueAt(live, ...REPLICAS) !== undefined;
  const autoscalers = mayBeScaled ? await context.autoscalersIn(namespace) : [];
  const autoscaler = autoscalers.find((one) => scales(one, live) && !givesWayTo(body, one, context));
  const isLeftToAutoscaler = context.isAutoscaled(body) && (valueAt(body, ...REPLICAS) ?? null) === null;
  if (autoscaler || isLeftToAutoscaler) paths.push(REPLICAS);
  const overruled = autoscaler && valueAt(body, ...REPLICAS) !== undefined;
  if (overruled && !wasReportedOffline(context.owner, autoscaler)) {
    const message = `${describeRef(refOf(body))}: git and ${describeRef(refOf(autoscaler))} both set spec.replicas; the autoscaler wins, so remove the field`;
    context.warn(warningAt(manifest.source, 'replicas-autoscaled', message));
  }
  return { body: paths.length > 0 ? keepLiveFields(fitted, live, paths) : fitted, ...(overruled && { overruled }) };
}

/** The unit sets the workload's replicas, and drops this autoscaler, which is deleted after the workload is written. */
function givesWayTo(workload: KubeObject, autoscaler: KubeObject, context: ObjectContext): boolean {
  return (
    typeof valueAt(workload, ...REPLICAS) === 'number' &&
    !context.isAutoscaled(workload) &&
    context.inventory.has(keyOfObject(autoscaler)) &&
    // With a finalizer, as KEDA sets, it runs on for the grace period.
    !autoscaler.metadata.finalizers?.length &&
    [autoscaler.metadata, { annotations: context.unitAnnotations }].every((marked) => !keepMarkOf(marked))
  );
}

/** Reading the repository finds such a pair, and warns of it, with no cluster. */
function wasReportedOffline({ instance, unit, traits }: Claimant, autoscaler: KubeObject): boolean {
  const holder = ownerOf(autoscaler);
  return traits.replicasChecked === true && holder.instance === instance && areOfOneKind(unit, holder.unit);
}
