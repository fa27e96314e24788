import { type ReactNode, useEffect } from 'react';
import { Icon } from './icon.tsx';

interface PageHeaderProps {
  /** The document's, and the heading unless that is given. */
  title: string;
  heading?: ReactNode;
  badges?: ReactNode;
  /** For the way back. */
  fleetHash?: string;
  /** Facts, in a line under the heading. */
  children?: ReactNode;
}

/** Pages keep it in place while they load, because its heading has the focus. */
export function PageHeader({ title, heading = title, badges, fleetHash, children }: PageHeaderProps): ReactNode {
  useEffect(() => {
    document.title = `${title} · Tenantry`;
  }, [title]);

  return (
    <div className="page-header">
      {fleetHash && (
        <a className="back" href={fleetHash}>
          <Icon name="back" />
          Fleet
        </a>
      )}
      <div className="page-title">
        <h1 tabIndex={-1}>{heading}</h1>
        {badges}
      </div>
      {children && <div className="facts">{children}</div>}
    </div>
  );
}
