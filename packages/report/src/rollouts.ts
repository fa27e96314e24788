import { count, formatDuration, listFirst, type Rollout, type RolloutPlan } from '@tenantry/model';

const MOST_NAMED = 3;

export interface WaveProgress {
  units: string[];
  state: 'done' | 'waiting' | 'applying' | 'soaking' | 'halted';
}

const CURRENT = { Waiting: 'waiting', Progressing: 'applying', Soaking: 'soaking', Halted: 'halted' } as const;

export function progressOf({ waves, begun, state, passed }: Rollout): WaveProgress[] {
  return waves.map((units, index) => {
    if (index < passed) return { units, state: 'done' };
    return { units, state: index < begun ? CURRENT[state] : 'waiting' };
  });
}

/** `tenant/a, tenant/b, tenant/c and 38 more` */
export function describeWaveUnits(units: readonly string[]): string {
  return listFirst(units, MOST_NAMED) || 'none left';
}

/** `3 waves after staging, each healthy for 10m and passing play/smoke-test; at least 30m` */
export function describePlan({ after, waves, soakMs, checks, frozenUntil }: RolloutPlan): string {
  const tests = [
    soakMs > 0 ? `healthy for ${formatDuration(soakMs)}` : 'healthy',
    ...(checks.length > 0 ? [`passing ${checks.join(', ')}`] : []),
  ];
  return [
    `${count(waves.length, 'wave')}${after.length > 0 ? ` after ${after.join(', ')}` : ''}, ${waves.length > 1 ? 'each ' : ''}${tests.join(' and ')}`,
    ...(soakMs > 0 ? [`at least ${formatDuration(soakMs * waves.length)}`] : []),
    ...(frozenUntil ? [`frozen until ${frozenUntil}`] : []),
  ].join('; ');
}
