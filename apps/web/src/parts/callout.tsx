import type { ReactNode } from 'react';
import { Icon, type IconName } from './icon.tsx';
import type { Tone } from './status.tsx';

interface CalloutProps {
  tone: Tone;
  title: ReactNode;
  icon?: IconName;
  role?: 'alert';
  children?: ReactNode;
}

export function Callout({ tone, title, icon = 'warning', role, children }: CalloutProps): ReactNode {
  return (
    <div className="callout" data-tone={tone} role={role}>
      <Icon name={icon} />
      <div>
        <p className="callout-title">{title}</p>
        {children}
      </div>
    </div>
  );
}
