import { blankRecord, holdsData, type Removal, sidesOf, stageOf, type UnitRecord } from '@tenantry/kube';
import {
  Annotation,
  type Change,
  formatDuration,
  isNamespace,
  type KubeObject,
  objectKey,
  refOf,
  sameJson,
  tenantNameOf,
} from '@tenantry/model';
import { imaginedPlayState } from '../plays/forecast.ts';
import { namespacesOf } from '../survey/needs.ts';
import type { Survey } from '../survey/survey.ts';
import type { Planner } from './forecast.ts';

/** The records that a cluster equal to this revision would hold, as far as it was rendered. */
export function imaginedRecords(instance: string, { units }: Survey): UnitRecord[] {
  return Array.from(units.values(), ({ unit, manifests }) => {
    const refs =
      manifests?.map(({ object }) => refOf(object)) ??
      namespacesOf(unit).map((name) => ({ apiVersion: 'v1', kind: 'Namespace', name }));
    return {
      ...blankRecord(instance, unit.id),
      applied: true,
      play: imaginedPlayState(unit),
      inventory: refs.map((ref) => ({ ...ref, uid: 'imagined' })),
    };
  });
}

/** Compares with the render of the base, in the cluster's place. */
export function offlinePlanner(base: Survey): Planner {
  const manifests = [...base.units.values()].flatMap((surveyed) => surveyed.manifests ?? []);
  const earlier = new Map(manifests.map(({ object }) => [objectKey(refOf(object)), object]));

  return ({ desired, removal }) => {
    const written = (desired?.manifests ?? []).flatMap(({ object }): Change[] => {
      const before = earlier.get(objectKey(refOf(object)));
      return sameJson(before, object)
        ? []
        : [{ action: before ? 'update' : 'create', ...refOf(object), ...sidesOf(before, object) }];
    });
    const deleted = removal?.drop.flatMap((key) => deletionOf(earlier.get(key), removal)) ?? [];
    return Promise.resolve({ changes: [...written, ...deleted], diagnostics: [], drifted: false });
  };
}

function deletionOf(object: KubeObject | undefined, { unit, removed, graceMs }: Removal): Change[] {
  if (!object || object.metadata.annotations?.[Annotation.prune] === 'disabled') return [];
  const waits = removed && tenantNameOf(unit) !== undefined ? stageOf(object) !== 'binding' : holdsData(object);
  const change: Change = { action: 'delete', ...refOf(object), before: sidesOf(object, undefined).before };
  if (waits && graceMs > 0) change.grace = formatDuration(graceMs);
  if (holdsData(object)) change.loses = isNamespace(object) ? 'everything in it' : 'the data that it holds';
  return [change];
}
