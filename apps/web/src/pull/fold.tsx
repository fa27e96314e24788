import { type ReactNode, useState } from 'react';
import { Icon } from '../parts/icon.tsx';

interface FoldProps {
  className: string;
  summary: ReactNode;
  startsOpen: boolean;
  children: ReactNode;
}

/** What is folded away is not drawn, so it costs nothing. */
export function Fold({ className, summary, startsOpen, children }: FoldProps): ReactNode {
  const [open, setOpen] = useState(startsOpen);
  return (
    <details
      className={className}
      open={open}
      onToggle={(event) => {
        // React passes on the event of a fold inside this one.
        if (event.target === event.currentTarget) setOpen(event.currentTarget.open);
      }}
    >
      <summary className="change-header">
        <Icon name="chevron" />
        {summary}
      </summary>
      {open && children}
    </details>
  );
}
