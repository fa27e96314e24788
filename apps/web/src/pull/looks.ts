import type { ObjectChange, PullSummary } from '@tenantry/api';
import type { Look } from '../parts/status.tsx';

export const PULL_LOOKS: Record<PullSummary['status'], Look> = {
  pending: { label: 'Pending', tone: 'busy', icon: 'turning' },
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
