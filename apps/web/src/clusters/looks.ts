import type { InstanceSummary } from '@tenantry/api';
import { lookOfPending, lookOfSynced } from '../fleet/sync-looks.ts';
import type { Look } from '../parts/status.tsx';

const UNREACHABLE: Look = { label: 'Not reachable', tone: 'bad', icon: 'warning' };
const LED_ELSEWHERE: Look = { label: 'Led elsewhere', tone: 'neutral', icon: 'pause' };
const NOT_LED: Look = { label: 'Not led', tone: 'warning', icon: 'pause' };
const NOT_READY: Look = { label: 'Not ready', tone: 'bad', icon: 'warning' };

/** In a word or two. The counts stand beside it. */
export function lookOfInstance(instance: InstanceSummary): Look {
  const { reachable, leader, revision, pending, counts, errors = 0, rollouts, problems } = instance;
  if (!reachable) return UNREACHABLE;
  if (!counts) return leader === 'other' ? LED_ELSEWHERE : NOT_LED;
  const look = lookOfSynced({ counts, rollouts }, errors > 0);
  if (look.tone !== 'bad') {
    if (pending !== undefined || revision === undefined) return lookOfPending(problems);
    if (problems.length > 0) return NOT_READY;
  }
  return { ...look, label: look.label.replace(/:.*/, '') };
}
