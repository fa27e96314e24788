import type * as api from '@tenantry/api';
import { commitOfRollout, type Rollout, type RolloutPlan } from '@tenantry/model';
import { describePlan, progressOf } from '@tenantry/report';
import type { Links } from './links.ts';

/** How many of a wave's ids are given, where an answer must not grow with the units. */
export const A_FEW = 3;

export function rolloutsOf(rollouts: readonly Rollout[], links: Links, mostIds = Infinity): Promise<api.Rollout[]> {
  return Promise.all(
    rollouts.map(async (rollout) => {
      const { commits, state, message, soakUntil } = rollout;
      const waves = progressOf(rollout).map((wave) => ({ state: wave.state, ...waveUnits(wave.units, mostIds) }));
      return {
        revision: await links.revision(commitOfRollout(rollout), rollout.source),
        commits,
        state,
        message,
        waves,
        soakUntil,
      };
    }),
  );
}

export function planOf(plan: RolloutPlan, mostIds = Infinity): api.RolloutPlan {
  const { after, waves, atOnce, soakMs, checks, frozenUntil } = plan;
  return {
    summary: describePlan(plan),
    after,
    waves: waves.map((ids) => waveUnits(ids, mostIds)),
    atOnce: waveUnits(atOnce, mostIds),
    soakSeconds: soakMs / 1000,
    checks,
    frozenUntil,
  };
}

function waveUnits(ids: readonly string[], mostIds: number): api.WaveUnits {
  return { count: ids.length, units: ids.slice(0, mostIds) };
}
