import { type HookRun, isAsLastApplied, type UnitRecord } from '@tenantry/apply';
import type { Hook } from '@tenantry/model';
import { hooksFor } from './order.ts';
import { stepsAhead } from './waves.ts';

export type SyncEvent = 'install' | 'upgrade';

export interface RunPlan {
  /** The run to go on with or to begin. Undefined if no hook is owed. */
  run: HookRun | undefined;
  /** An install or an upgrade begins. */
  begins: boolean;
}

type Identity = Pick<HookRun, 'digest' | 'print'>;

/** `event` is what applying amounts to, if it is more than a repair. `last` is the recorded run. */
export function planRun(
  hooks: readonly Hook[],
  last: HookRun | undefined,
  identity: Identity,
  event: SyncEvent | undefined,
): RunPlan {
  const earlier = last?.event === 'delete' ? undefined : last;
  const resumed = earlier && resume(earlier, identity, event);
  if (resumed) return { run: resumed, begins: false };
  const run = begin(earlier, identity, event);
  const isOwed = run && stepsAhead(hooks, run).length + hooksFor(hooks, { ...run, phase: 'fail' }).length > 0;
  return { run: isOwed ? run : undefined, begins: event !== undefined };
}

/** What is only put back waits for no wave. */
export function goesInWaves(record: UnitRecord | undefined, digest: string, run: HookRun | undefined): boolean {
  return run ? run.phase !== 'post' : !record || !isAsLastApplied(record, digest);
}

/** A unit's digest also changes for reasons that leave its objects alone, such as a CRD that it has just installed. */
function resume(run: HookRun, identity: Identity, event: SyncEvent | undefined): HookRun | undefined {
  if (run.digest === identity.digest) return run;
  const isSame = run.print === identity.print && !(run.phase === 'post' && event);
  return isSame && !run.failure ? { ...run, ...identity } : undefined;
}

function begin(earlier: HookRun | undefined, identity: Identity, event: SyncEvent | undefined): HookRun | undefined {
  const owesInstall = (event !== 'install' && (earlier?.owesInstall ?? earlier?.event === 'install')) || undefined;
  const owesPost = earlier?.phase === 'post' || earlier?.owesPost;
  if (event) return { ...identity, event, phase: 'pre', done: 0, owesInstall, owesPost };
  // The objects are as that run left them, so its post-hooks are still owed.
  if (earlier && (owesPost ?? owesInstall))
    return { ...identity, event: earlier.event, phase: 'post', done: 0, owesInstall };
  return undefined;
}
