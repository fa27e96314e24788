import { amendRollouts, type RolloutRecord } from '@tenantry/apply';
import type { KubeClient } from '@tenantry/kube';
import { commitOfRollout, UsageError } from '@tenantry/model';
import { nameOf, waveCountOf } from './holds.ts';

export interface PromotionRequest {
  /** Picks the rollout by any of its commits, or the start of one. It may be left out if there is only one. */
  commit?: string;
  by: string;
  /** The same request a second time releases nothing more. */
  request?: string;
}

export interface Promotion {
  commit: string;
  /** The wave that is released, counted from 1. Beyond `waves`, the rollout ends. */
  wave: number;
  waves: number;
}

/** Releases the next wave, whatever it waits for. The next sync acts on it. Undefined if no such rollout is under way. */
export async function promote(
  client: KubeClient,
  instance: string,
  { commit, by, request }: PromotionRequest,
): Promise<Promotion | undefined> {
  let promotion: Promotion | undefined;
  await amendRollouts(client, { instance }, (rollouts) => {
    const rollout = chosenAmong(rollouts, commit);
    promotion = undefined;
    if (!rollout) return undefined;
    const isRepeat = request !== undefined && rollout.promoted?.request === request;
    const wave = isRepeat ? (rollout.promoted?.wave ?? 0) : nextWaveOf(rollout);
    promotion = { commit: commitOfRollout(rollout), wave: wave + 1, waves: waveCountOf(rollout) };
    const promoted = { ...rollout, promoted: { wave, by, request } };
    return isRepeat ? undefined : rollouts.map((each) => (each === rollout ? promoted : each));
  });
  return promotion;
}

export function describePromotion({ commit, wave, waves }: Promotion): string {
  const name = nameOf({ commits: [commit] });
  return wave > waves ? `${name} ends now, as no wave is left` : `wave ${wave} of ${waves} of ${name} is released`;
}

function chosenAmong(rollouts: readonly RolloutRecord[], commit = ''): RolloutRecord | undefined {
  const matching = rollouts.filter(({ commits }) => commits.some((each) => each.startsWith(commit)));
  const names = [...new Set(matching.map((each) => commitOfRollout(each).slice(0, 7)))];
  // A force-push back to a commit can give that a second rollout, which no name tells from the first.
  if (names.length < 2) return matching[0];
  throw new UsageError(`several rollouts are under way; name one by its commit: ${names.join(', ')}`);
}

/** A wave that a freeze has caught halfway is itself the next. */
function nextWaveOf({ begunAt, members, state, promoted }: RolloutRecord): number {
  const current = begunAt.length - 1;
  const isCaught = state === 'Waiting' && members.some(({ wave, reached }) => wave === current && !reached);
  return isCaught && (promoted?.wave ?? -1) < current ? current : current + 1;
}
