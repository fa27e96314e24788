import { commitOfRollout, type Rollout, type RolloutPlan } from '@tenantry/model';
import { oneLine } from '../printable.ts';
import { describePlan, describeWaveUnits, progressOf } from '../rollouts.ts';
import { shortRevision } from '../wording.ts';
import type { Colors } from './colors.ts';

const WAVE_COLORS = { done: 'green', waiting: 'dim', applying: 'cyan', soaking: 'cyan', halted: 'red' } as const;
const STATE_WIDTH = Math.max(...Object.keys(WAVE_COLORS).map(({ length }) => length));

export function formatRollouts(rollouts: readonly Rollout[] = [], colors: Colors): string {
  const sections = rollouts.map((rollout) => {
    const commit = shortRevision(commitOfRollout(rollout));
    const waves = progressOf(rollout).map(({ units, state }, index) => {
      const shown = colors[WAVE_COLORS[state]](state.padEnd(STATE_WIDTH));
      return `  wave ${index + 1}  ${shown}  ${oneLine(describeWaveUnits(units))}\n`;
    });
    const advice = `  Revert or fix the commit, or go on with "tenantry promote ${commit}".\n`;
    const head = `${colors.bold(`Rollout of ${commit} is ${rollout.state}`)}: ${oneLine(rollout.message)}\n`;
    return head + waves.join('') + (rollout.state === 'Halted' ? advice : '');
  });
  return sections.join('\n');
}

export function formatPlan(plan: RolloutPlan | undefined, colors: Colors): string {
  if (!plan) return '';
  const waves = plan.waves.map((units, index) => `  wave ${index + 1}  ${oneLine(describeWaveUnits(units))}\n`);
  return `${colors.bold('Rollout')}: ${oneLine(describePlan(plan))}\n${waves.join('')}`;
}
