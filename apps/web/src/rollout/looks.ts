import type { Rollout, Wave } from '@tenantry/api';
import { type Look, STATE_LOOKS } from '../parts/status.tsx';

export const WAVE_LOOKS: Record<Wave['state'], Look> = {
  done: { label: 'Done', tone: 'good', icon: 'check' },
  applying: { label: 'Applying', tone: 'busy', icon: 'turning' },
  soaking: { label: 'Soaking', tone: 'busy', icon: 'pulse' },
  waiting: STATE_LOOKS.Waiting,
  halted: { label: 'Halted', tone: 'bad', icon: 'stop' },
};

export const ROLLOUT_LOOKS: Record<Rollout['state'], Look> = {
  Halted: WAVE_LOOKS.halted,
  Progressing: STATE_LOOKS.Progressing,
  Soaking: WAVE_LOOKS.soaking,
  Waiting: STATE_LOOKS.Waiting,
};

/** Of one change in several instances, what most deserves a look. */
export function lookOfRollouts(rollouts: readonly Rollout[]): Look {
  const found = Object.entries(ROLLOUT_LOOKS).find(([name]) => rollouts.some(({ state }) => state === name));
  return found?.[1] ?? WAVE_LOOKS.done;
}
