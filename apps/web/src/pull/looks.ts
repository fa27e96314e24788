import type { InstanceSummary, ObjectChange, PullSummary } from '@tenantry/api';
import type { Look } from '../parts/status.tsx';
import { plural } from '../parts/wording.ts';

export const PULL_LOOKS: Record<PullSummary['status'], Look> = {
  pending: { label: 'Previewing', tone: 'busy', icon: 'turning' },
  untrusted: { label: 'Waiting', tone: 'neutral', icon: 'lock' },
  success: { label: 'Passes', tone: 'good', icon: 'check' },
  failure: { label: 'Fails', tone: 'bad', icon: 'cross' },
};

const RESULT_LOOKS: Record<NonNullable<PullSummary['result']>['status'], Look> = {
  pending: { label: 'Merged, rolling out', tone: 'busy', icon: 'turning' },
  success: { label: 'Merged and applied', tone: 'good', icon: 'check' },
  failure: { label: 'Merged, with failures', tone: 'bad', icon: 'cross' },
};

export function lookOf({ status, closed, result }: PullSummary): Look {
  if (result) return RESULT_LOOKS[result.status];
  return closed ? { label: 'Closed', tone: 'neutral', icon: 'stop' } : PULL_LOOKS[status];
}

/** `pull` is the worst of the instances that this watcher leads, which says nothing of the others. */
export function lookAcross(pull: PullSummary, instances: readonly InstanceSummary[] = []): Look {
  const look = lookOf(pull);
  const unknown = instances.filter(({ leader }) => leader !== 'self').length;
  if (look.tone !== 'good' || unknown === 0) return look;
  return { label: `${look.label}; ${plural(unknown, 'cluster')} unknown`, tone: 'warning', icon: 'question' };
}

/** What can lose data comes first. */
export const ACTIONS = ['delete', 'replace', 'update', 'create'] as const;
export type Action = (typeof ACTIONS)[number];

export const ACTION_LOOKS: Record<Action, Look> = {
  delete: { label: 'Delete', tone: 'bad', icon: 'trash' },
  replace: { label: 'Replace', tone: 'warning', icon: 'turning' },
  update: { label: 'Update', tone: 'busy', icon: 'pencil' },
  create: { label: 'Create', tone: 'good', icon: 'plus' },
};

export function actionOf({ action, replaced }: ObjectChange): Action {
  return replaced ? 'replace' : action;
}
