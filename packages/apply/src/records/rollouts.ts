import type { KubeClient } from '@tenantry/kube';
import { type KubeObject, ROLLOUT_STATES, UnreachableError, valueAt } from '@tenantry/model';
import * as z from 'zod';
import { assertLatestSync, instanceTarget } from './instance.ts';
import { type FencingToken, SupersededError, unlessOvertaken } from './store.ts';

const MOST_TRIES = 5;

/** A unit that the change reaches. A version is the start of its source digest, or empty where it does not exist. */
const Member = z.object({
  id: z.string(),
  wave: z.number(),
  /** The versions that it had before, oldest first. Going back to one is a revert. */
  from: z.array(z.string()),
  /** Its version at the latest commit that was taken in. */
  to: z.string(),
  /** Why it waits for no wave. */
  atOnce: z.enum(['new', 'fix', 'revert']).optional(),
  /** Its record has had a version with the change. */
  reached: z.boolean().optional(),
  /** Its version before later commits changed it again, while its record is yet to get those. */
  behind: z.string().optional(),
  /** It was healthy with the change when it got a later commit, which answers for it now. */
  edited: z.boolean().optional(),
  /** It has had the change, or one that was taken over, before its wave. How it stood before that is what counts. */
  baselined: z.boolean().optional(),
});
export type RolloutMember = z.infer<typeof Member>;

/** Times are in epoch milliseconds, on the API server's clock. */
const RolloutRecord = z.object({
  commits: z.array(z.string()),
  /** The parents of those, where the waiting units' versions are likely to be. */
  bases: z.array(z.string()),
  untraced: z.boolean().optional(),
  /** For a change in a team's own repository, which a freeze has held: the home of that. */
  source: z.string().optional(),
  /** The instances that are yet to finish with it. */
  after: z.array(z.string()),
  /** One of those has halted it. */
  haltedEarlier: z.boolean().optional(),
  members: z.array(Member),
  /** One time for each wave that has begun. */
  begunAt: z.array(z.number()),
  /** Someone has released the waves up to this one. `request` keeps a command from counting twice. */
  promoted: z.object({ wave: z.number(), by: z.string(), request: z.string().optional() }).optional(),
  state: z.enum(ROLLOUT_STATES),
  message: z.string(),
  /** When the state or the wave last changed. */
  since: z.number(),
  /** Units and workloads that were unhealthy before their wave, and so do not count. */
  ignored: z.array(z.string()),
  /** Those that were unhealthy before its `baselined` units were changed. */
  ignoredBefore: z.array(z.string()).optional(),
  /** Those that are unhealthy now. */
  unhealthy: z.array(z.string()),
  /** Workloads whose pods the API server accepted before their wave. */
  admitted: z.array(z.string()),
  healthySince: z.number().optional(),
  soakUntil: z.number().optional(),
  /** How long the wave has been unhealthy in all, and since when it is again. */
  unhealthyMs: z.number().optional(),
  unhealthySince: z.number().optional(),
  /** By play, the start of its last run before the wave's check was asked for. */
  checkedAfter: z.record(z.string(), z.string()).optional(),
});
export type RolloutRecord = z.infer<typeof RolloutRecord>;

/** They lie in the Instance's status, so that one write changes them all, and only under the latest sync number. */
export function rolloutsIn(instance: KubeObject | undefined): RolloutRecord[] {
  const parsed = z.array(RolloutRecord).safeParse(valueAt(instance, 'status', 'rollouts') ?? []);
  if (parsed.success) return parsed.data;
  throw new UnreachableError(
    `status.rollouts of the Instance ${instance?.metadata.name ?? ''} cannot be read; ` +
      'upgrade Tenantry if a newer one wrote it; otherwise remove that field, which starts each rollout anew',
  );
}

export async function readRollouts(client: KubeClient, instance: string): Promise<RolloutRecord[]> {
  return rolloutsIn(await client.get(instanceTarget(instance)));
}

/**
 * `change` is asked again whenever someone else wrote first, and gives undefined to write nothing. With a fencing token,
 * it throws once a newer sync has begun. The answer is the Instance as it then stands.
 */
export async function amendRollouts(
  client: KubeClient,
  writer: FencingToken | { instance: string },
  change: (rollouts: RolloutRecord[]) => readonly RolloutRecord[] | undefined,
): Promise<KubeObject | undefined> {
  const target = instanceTarget(writer.instance);
  for (let tries = 1; ; tries++) {
    const stored = await ('sync' in writer ? assertLatestSync(client, writer) : client.get(target));
    const rollouts = change(rolloutsIn(stored));
    if (!stored || !rollouts) return stored;
    const status = { ...(stored.status as object), rollouts: rollouts.length > 0 ? [...rollouts] : undefined };
    try {
      return await unlessOvertaken(client.replace(target, { ...stored, status }));
    } catch (error) {
      if (!(error instanceof SupersededError) || tries === MOST_TRIES) throw error;
    }
  }
}
