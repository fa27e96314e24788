import { type ReactNode, useEffect } from 'react';
import { Icon } from './icon.tsx';

export interface Back {
  label: string;
  hash: string;
}

interface PageHeaderProps {
  /** The document's, and the heading unless that is given. */
  title: string;
  heading?: ReactNode;
  badges?: ReactNode;
  back?: Back;
  /** Facts, in a line under the heading. */
  children?: ReactNode;
}

/** Pages keep it in place while they load, because its heading has the focus. */
export function PageHeader({ title, heading = title, badges, back, children }: PageHeaderProps): ReactNode {
  useEffect(() => {
    document.title = `${title} · Tenantry`;
  }, [title]);

  return (
    <div className="page-header">
      {back && (
        <a className="back" href={back.hash}>
          <Icon name="back" />
          {back.label}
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
