import type { Gate, GateContext, Hold } from './gate.ts';

/** Holds a unit until those that it depends on are Ready with this commit, and its providers are applied. */
export const dependencyGate: Gate = {
  skippedInPreview: true,
  prepare(context) {
    return ({ action, record, resolved, providers = [] }) => {
      if (action === 'prune' || !resolved) return undefined;
      // Healing drift waits for nothing.
      if (action === 'apply' && record?.applied && record.digest === resolved.digest) return undefined;
      const status =
        firstAwaitedOf(context, resolved.unit.dependsOn, 'ready') ?? firstAwaitedOf(context, providers, 'applied');
      return status && { effect: 'wait', status };
    };
  },
};

function firstAwaitedOf(
  { desiredState, recordOf }: GateContext,
  ids: readonly string[],
  until: 'ready' | 'applied',
): Hold['status'] {
  for (const id of ids) {
    const dependency = desiredState.units.get(id);
    const current = recordOf(id);
    const isCurrent =
      dependency?.unit.suspended === true || (current?.applied === true && current.digest === dependency?.digest);
    const state = current?.outcome.state;
    // A watch whose runs fail is still watching, and what waits for it may hold the repair of its objects.
    const isReady = state === 'Ready' || (current?.watch !== undefined && current.outcome.retrying === true);
    if (isCurrent && (isReady || until === 'applied')) continue;
    // Its version at this commit is withheld, which is no fault of either.
    if (state === 'Waiting' || (!isCurrent && current?.waiting !== undefined))
      return { state: 'Waiting', message: `waiting for ${id}, which is Waiting` };
    if (state === 'Blocked') return { state, message: `waiting for ${id}, which is Blocked` };
    const message = `waiting for ${id}${state === 'Failed' ? ', which has Failed' : ''}`;
    return { state: 'Progressing', message, dependency: id };
  }
  return undefined;
}
