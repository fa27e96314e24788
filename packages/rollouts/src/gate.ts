import type { InventoryEntry } from '@tenantry/apply';
import { describeRef, isNamespace, kindOf, type KubeObject, memoized, type Unit } from '@tenantry/model';
import {
  type DesiredKind,
  droppedBy,
  type GateContext,
  type GateRequest,
  type Hold,
  type ReconcilerContext,
  type SyncGate,
} from '@tenantry/pipeline';
import { Driver } from './driver.ts';
import { describeFreeze, freezesAt } from './freeze.ts';
import { passesFreeze } from './holds.ts';
import { planRollout } from './plan.ts';

const driverOf = memoized((engine: ReconcilerContext) => new Driver(engine));

/** Lets a change go wave by wave and instance by instance, and holds changes, deletions and plays in a freeze. */
export const rolloutGate: SyncGate = {
  // A preview shows all that the change will do, and the plan beside it.
  skippedInPreview: true,
  amendPreview: async (before, merged, view) => ({ rollout: await planRollout(before, merged, view) }),
  withhold: (pass, tip) => driverOf(pass.engine).withhold(pass, tip),
  settle: (pass) => driverOf(pass.engine).settle(pass),
  async prepare(context) {
    const { instance, rollouts, now } = context;
    const frozenUntil = await freezesAt(instance.freezes, now());
    const released = new Set(
      rollouts.flatMap((rollout) => [
        ...rollout.members.filter((member) => passesFreeze(member, rollout)).map(({ id }) => id),
        ...Object.keys(rollout.checkedAfter ?? {}),
      ]),
    );
    return (request) => {
      const { action, id, record } = request;
      // A unit that waited to be made, and never was, has nothing to lose.
      if (action === 'apply' || (action === 'prune' && record?.revision === '')) return undefined;
      const until = released.has(id) ? undefined : frozenUntil(id);
      if (until === undefined) return holdOnMoved(request, context);
      const state = action === 'prune' ? 'Retiring' : 'Waiting';
      return { effect: 'wait', status: { state, message: describeFreeze(until) }, recheckAt: until.at };
    };
  },
};

/** An object that moves to a waiting unit must not be deleted in between. */
function holdOnMoved({ id, candidate }: GateRequest, { rollouts, desiredState }: GateContext): Hold | undefined {
  if (!candidate || candidate.removal.drop.length === 0) return undefined;
  const { pinned, catalog } = desiredState.snapshot;
  const dropped = droppedBy(candidate);
  const shared = rollouts.filter(({ members }) => members.some((member) => member.id === id));
  const fellows = new Set(shared.flatMap(({ members }) => members.map((member) => member.id)));
  for (const unit of pinned.values()) {
    if (!unit || unit.id === id) continue;
    const kind = kindOf(catalog, unit);
    const written = kind.objectsOf?.(unit);
    // An unrelated commit is not made to wait on a guess.
    if (!written && !fellows.has(unit.id)) continue;
    const entry = dropped.find((each) =>
      written ? written.some(({ object }) => defines(object, each)) : mayWant(kind, unit, each),
    );
    if (!entry) continue;
    const message = `${describeRef(entry)} stays until ${unit.id} has had its wave, as that may take it over`;
    return { effect: 'wait', status: { state: 'Retiring', message } };
  }
  return undefined;
}

function defines({ kind, metadata }: KubeObject, entry: InventoryEntry): boolean {
  const isElsewhere = metadata.namespace && entry.namespace && metadata.namespace !== entry.namespace;
  return kind === entry.kind && metadata.name === entry.name && !isElsewhere;
}

/** Only a render could tell what a chart wants, so it may want anything in its namespaces or outside all. */
function mayWant(kind: DesiredKind, unit: Unit, entry: InventoryEntry): boolean {
  const namespaces = kind.namespacesOf?.(unit);
  const namespace = isNamespace(entry) ? entry.name : entry.namespace;
  if (!namespaces) return false;
  if (namespace === undefined) return kind.chartOf?.(unit)?.chart.type !== 'builtin';
  return [namespaces.default, ...namespaces.made].includes(namespace);
}
