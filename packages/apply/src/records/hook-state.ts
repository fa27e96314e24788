import { redact } from '@tenantry/model';
import * as z from 'zod';

export const Ref = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
});

/** The hook that is being run. */
const Turn = z.object({
  ref: Ref,
  /** Such as `pre-sync`, for messages. */
  event: z.string().optional(),
  /** Its deadline counts from here. The object bears it too, which tells it from the one of an earlier run. */
  since: z.string(),
  created: z.boolean().optional(),
  /** A Job's `ttlSecondsAfterFinished`, held back until we have seen how it ended. */
  ttl: z.number().optional(),
  deleteOn: z.array(z.string()),
  /** As in Argo CD, it has no deadline, and must become healthy whatever its kind. */
  untilHealthy: z.boolean().optional(),
  /** Its last crash and masked log, if the Job will delete the pod that has them. */
  crash: z.string().optional(),
});
export type Turn = z.infer<typeof Turn>;

/** How far the hooks of one install, upgrade or deletion have come. */
const HookRun = z.object({
  event: z.enum(['install', 'upgrade', 'delete']),
  phase: z.enum(['pre', 'sync', 'post', 'fail', 'over']),
  /** The unit's digest, and a digest of what it renders. The run goes on while either stays the same. */
  digest: z.string(),
  print: z.string(),
  /** This upgrade follows an install whose post-hooks never ended. */
  owesInstall: z.boolean().optional(),
  /** It has replaced a run whose post-hooks never ended, and a revert would bring that version back. */
  owesPost: z.boolean().optional(),
  /** How many hooks of the phase have succeeded. */
  done: z.number(),
  turn: Turn.optional(),
  failures: z.number().optional(),
  failure: z.object({ message: z.string(), retryAt: z.string() }).optional(),
});
export type HookRun = z.infer<typeof HookRun>;

/** `discard` marks one that has succeeded, and is deleted when its phase is over, or else the whole run. */
const HookObject = Ref.extend({ discard: z.union([z.boolean(), z.literal('after-run')]).optional() });
export type HookObject = z.infer<typeof HookObject>;

/** What a unit's record holds of its hooks. */
export const HookState = z.object({
  /** The unit's digest when its objects were last all written. */
  deployed: z.string().optional(),
  /** For a unit that is no chart, a digest of the hooks that it had then. */
  deployedHooks: z.string().optional(),
  /** The `objectKey` of each delete hook that is saved beside the record. */
  savedHooks: z.array(z.string()).optional(),
  /** Its definition had a mark against deletion then. Objects bear that mark too, but a unit may have none. */
  kept: z.boolean().optional(),
  /** What hooks have made. It is kept apart from the inventory, so it is never drift and has no say in health. */
  hookObjects: z.array(HookObject).optional(),
  run: HookRun.optional(),
  /** The SyncFail hooks of `run`, once that has failed. */
  syncFail: HookRun.optional(),
});
export type HookState = z.infer<typeof HookState>;

/** A chart's is part of what is recorded of its release. */
export function hookStateOf(record: { helm?: HookState; hooks?: HookState } | undefined): HookState | undefined {
  return record?.hooks ?? record?.helm;
}

export function redactHookState<State extends HookState>(state: State, secrets: readonly string[]): State {
  const hidden = (run: HookRun | undefined): HookRun | undefined =>
    run?.failure ? { ...run, failure: { ...run.failure, message: redact(run.failure.message, secrets) } } : run;
  return { ...state, run: hidden(state.run), syncFail: hidden(state.syncFail) };
}
