import type { ObjectChange, PullSummary } from '@tenantry/api';
import type { Look } from '../parts/status.tsx';

export const PULL_LOOKS: Record<PullSummary['status'], Look> = {
  pending: { label: 'Previewing', tone: 'busy', icon: 'turning' },
  untrusted: { label: 'Waiting', tone: 'neutral', icon: 'lock' },
  success: { label: 'Passes', tone: 'good', icon: 'check' },
  failure: { label: 'Fails', tone: 'bad', icon: 'cross' },
};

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
