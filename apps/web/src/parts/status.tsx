import type { UnitState } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Icon, type IconName } from './icon.tsx';

export type Tone = 'good' | 'busy' | 'warning' | 'bad' | 'leaving' | 'neutral';

export interface Look {
  label: string;
  tone: Tone;
  icon: IconName;
}

/** Trouble first. */
export const STATES: readonly UnitState[] = ['Failed', 'Blocked', 'Progressing', 'Waiting', 'Retiring', 'Ready'];

export const STATE_LOOKS: Record<UnitState, Look> = {
  Failed: { label: 'Failed', tone: 'bad', icon: 'cross' },
  Blocked: { label: 'Blocked', tone: 'warning', icon: 'stop' },
  Progressing: { label: 'Progressing', tone: 'busy', icon: 'turning' },
  Waiting: { label: 'Waiting', tone: 'neutral', icon: 'clock' },
  Retiring: { label: 'Retiring', tone: 'leaving', icon: 'hourglass' },
  Ready: { label: 'Ready', tone: 'good', icon: 'check' },
};

export function Status({ look: { label, tone, icon }, pill = false }: { look: Look; pill?: boolean }): ReactNode {
  return (
    <span className={pill ? 'status pill' : 'status'} data-tone={tone}>
      <Icon name={icon} />
      {label}
    </span>
  );
}

export function Tag({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="tag" data-tone={tone}>
      {children}
    </span>
  );
}
