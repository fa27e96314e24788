import type { ReactNode } from 'react';
import { Icon, type IconName } from './icon.tsx';

/** Stands where content would be. */
export function Notice({ icon, title, children }: { icon: IconName; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="notice">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}
