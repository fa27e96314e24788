import {
  type Addons,
  blankRecord,
  hooksBetween,
  previewPruneOffline,
  sidesOf,
  stageOf,
  type UnitRecord,
} from '@tenantry/apply';
import { type Change, keyOfObject, type Manifest, type ObjectRef, refOf, sameJson } from '@tenantry/model';
import type { DesiredState } from '../desired/desired-state.ts';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';
import type { PreviewKind } from './kind.ts';
import type { Planner } from './sync-planner.ts';

const UNKNOWN_LOSS = {
  state: 'Retiring',
  message: 'it cannot be rendered on the base, so only the cluster can tell what is deleted',
} as const;

/** The records that a cluster equal to this revision would hold, as far as it was rendered. */
export function imaginedRecords(instance: string, { units }: DesiredState): UnitRecord[] {
  return Array.from(units.values(), (resolved) => {
    const { unit, manifests, teamDirectory } = resolved;
    const kind: PreviewKind = resolved.kind;
    const refs = manifests?.map(({ object }) => refOf(object)) ?? refsOfUnrendered(resolved);
    return {
      ...blankRecord(instance, unit.id),
      applied: true,
      team: unit.team,
      teamDirectory,
      ...kind.imaginedRecordOf?.(unit),
      inventory: refs.map((ref) => ({ ...ref, uid: 'imagined' })),
    };
  });
}

/** Its namespaces, or else a stand-in for its objects, so that it counts as a unit and keeps the namespace that it is in. */
function refsOfUnrendered({ kind, unit }: ResolvedUnit): ObjectRef[] {
  const { made = [], default: namespace } = kind.namespacesOf?.(unit) ?? {};
  if (made.length > 0) return made.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', name }));
  return namespace ? [{ apiVersion: 'v1', kind: 'objects', namespace, name: `in ${namespace}` }] : [];
}

/** If the change drops a Namespace or a CRD, the releases that were not rendered: their objects may keep it. */
export function possibleOccupants(before: DesiredState, { units, claims }: DesiredState): string[] {
  const isDropping = [...before.claims].some(
    ([key, [claim]]) => claim && stageOf(claim.ref) === 'foundation' && !claims.has(key),
  );
  if (!isDropping) return [];
  return [...units.values()].flatMap(({ unit, kind, manifests }) =>
    !manifests && kind.namespacesOf?.(unit).made.length === 0 ? unit.id : [],
  );
}

/** Compares with the render of the base, in the cluster's place. */
export function offlinePlanner(base: DesiredState, installed: readonly Manifest[], addons: Addons): Planner {
  const earlier = new Map(installed.map(({ object }) => [keyOfObject(object), object]));

  return ({ unit, desired, removal }) => {
    const written = (desired?.manifests ?? []).flatMap(({ object }): Change[] => {
      const before = earlier.get(keyOfObject(object));
      return sameJson(before, object)
        ? []
        : [{ action: before ? 'update' : 'create', ...refOf(object), ...sidesOf(before, object) }];
    });
    const resolved = base.units.get(unit);
    const rendered = resolved && { ...resolved, annotations: resolved.unit.annotations };
    const pruned = removal && previewPruneOffline(removal, rendered, earlier, addons);
    const changes = [...written, ...(pruned?.changes ?? [])];
    const hooks = hooksBetween(addons, rendered, desired, changes);
    const unitStatus = removal?.removed && resolved?.blockingReason && !resolved.manifests ? UNKNOWN_LOSS : undefined;
    return Promise.resolve({ ...pruned, changes, diagnostics: [], drifted: false, hooks, unitStatus });
  };
}
