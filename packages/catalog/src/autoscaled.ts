import {
  describeLocation,
  describeRef,
  type Diagnostic,
  groupKindOf,
  type KubeObject,
  refOf,
  type SourceLocation,
  textAt,
  valueAt,
  warningAt,
} from '@tenantry/model';
import type { Definition } from './parse-file.ts';

/** Warns of each workload whose replicas both git and an autoscaler set. */
export function autoscaledWarnings(definitions: readonly Definition[]): Diagnostic[] {
  const autoscalers = new Map<string, SourceLocation>();
  for (const { object, source } of definitions.map(({ manifest }) => manifest)) {
    if (groupKindOf(object) !== 'HorizontalPodAutoscaler.autoscaling') continue;
    const target = valueAt(object, 'spec', 'scaleTargetRef');
    autoscalers.set(targetKey(object, textAt(target, 'kind'), textAt(target, 'name')), source);
  }
  return definitions.flatMap(({ manifest: { object }, locate }) => {
    if ((valueAt(object, 'spec', 'replicas') ?? null) === null) return [];
    const autoscaler = autoscalers.get(targetKey(object, object.kind, object.metadata.name));
    if (!autoscaler) return [];
    const rival = `the HorizontalPodAutoscaler at ${describeLocation(autoscaler)}`;
    const message = `${describeRef(refOf(object))} sets spec.replicas, and so does ${rival}, which wins; remove it here`;
    return warningAt(locate(['spec', 'replicas']), 'replicas-autoscaled', message);
  });
}

function targetKey({ metadata }: KubeObject, kind = '', name = ''): string {
  return `${kind}/${metadata.namespace ?? 'default'}/${name}`;
}
