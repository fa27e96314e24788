import type { Fleet } from '@tenantry/api';
import { type Look, STATE_LOOKS } from '../parts/status.tsx';
import { formatCount } from '../parts/wording.ts';
import { ROLLOUT_LOOKS } from '../rollout/looks.ts';

const SYNCED: Look = { label: 'Synced', tone: 'good', icon: 'check' };
const SYNCING: Look = { label: 'Syncing', tone: 'busy', icon: 'turning' };
const NOT_SYNCED: Look = { label: 'Not synced yet', tone: 'warning', icon: 'hourglass' };

export function lookOfPending(problems: readonly string[]): Look {
  return problems.length > 0 ? NOT_SYNCED : SYNCING;
}

/** A commit is synced only when all of it is. */
export function lookOfSynced({ counts, rollouts }: Pick<Fleet, 'counts' | 'rollouts'>, hasErrors: boolean): Look {
  const { Blocked, Failed, Progressing, Waiting } = counts;
  if (rollouts.some(({ state }) => state === 'Halted')) return ROLLOUT_LOOKS.Halted;
  const troubles = [
    Failed > 0 && `${formatCount(Failed)} failed`,
    Blocked > 0 && `${formatCount(Blocked)} blocked`,
  ].filter(Boolean);
  if (troubles.length > 0)
    return { ...STATE_LOOKS[Failed > 0 ? 'Failed' : 'Blocked'], label: `Partly synced: ${troubles.join(', ')}` };
  if (hasErrors) return { ...STATE_LOOKS.Blocked, label: 'Partly synced' };
  if (Progressing > 0 || rollouts.some(({ state }) => state !== 'Waiting')) return { ...SYNCING, label: 'Rolling out' };
  return Waiting > 0 || rollouts.length > 0 ? STATE_LOOKS.Waiting : SYNCED;
}
