import type { UnitRecord } from '@tenantry/apply';
import { hasStatus } from '@tenantry/kube';
import {
  describeRef,
  groupOf,
  isCrd,
  isNamespace,
  keyOfObject,
  type KubeObject,
  objectKey,
  refOf,
} from '@tenantry/model';
import type { DesiredState, Pass } from '@tenantry/pipeline';
import { explainCarriers, findCarriers } from './finalizers.ts';
import { watchHostOf } from './host.ts';
import { restoreController } from './tend.ts';

/**
 * Why the record of a removed watch must stay, if it must. Its controller is paused by now, and goes on only with the
 * finalizers of objects that the repository deletes too.
 */
export async function reasonToKeepWatch(
  pass: Pass,
  desiredState: DesiredState,
  record: UnitRecord,
): Promise<string | undefined> {
  const { id, watch } = record;
  const { cluster, view } = pass.engine;
  const watches = watchHostOf(pass.engine);
  if (!watch) return undefined;
  // Asked before the list, as a run under way may yet add its finalizer.
  const wasBusy = watches?.controllers.isBusy(id);
  const carriers = await findCarriers(cluster, desiredState.snapshot.catalog, watch, watch.finalizers).catch(
    (error: unknown) => {
      if (hasStatus(error, 404)) return [];
      throw error;
    },
  );

  const isDoomed = doomedAmong(view.records.values(), desiredState);
  const doomed = carriers.filter(({ object, finalizer }) => !finalizer.former && isDoomed(object));
  const [first] = doomed;
  if (first) await restoreController(pass, record);
  watches?.controllers.finalizeOnly(
    id,
    doomed.map(({ object }) => object.metadata.uid ?? ''),
  );
  if (!first || watches?.controllers.ids().includes(id) === false)
    return explainCarriers(carriers) ?? (wasBusy ? 'waiting for its last runs to end' : undefined);

  const names = `${describeRef(refOf(first.object))}${doomed.length > 1 ? ` and ${doomed.length - 1} more` : ''}`;
  const stranded = explainCarriers(carriers.filter((carrier) => !doomed.includes(carrier)));
  const kept = `kept until the service has run the finalizer of ${names}, which the repository deletes`;
  return stranded ? `${kept}; ${stranded}` : kept;
}

/** Whether an object is recorded and no longer wanted, or its namespace or CRD is. */
export function doomedAmong(records: readonly UnitRecord[], { claims }: DesiredState): (object: KubeObject) => boolean {
  const leaving = records.flatMap(({ inventory }) => inventory.filter((entry) => !claims.has(objectKey(entry))));
  const keys = new Set(leaving.map(objectKey));
  const namespaces = new Set(leaving.filter(isNamespace).map(({ name }) => name));
  const crds = leaving.filter(isCrd);
  return (object) =>
    keys.has(keyOfObject(object)) ||
    namespaces.has(object.metadata.namespace ?? '') ||
    crds.some(
      ({ name, defines }) =>
        defines === object.kind && name.slice(name.indexOf('.') + 1) === groupOf(object.apiVersion),
    );
}
