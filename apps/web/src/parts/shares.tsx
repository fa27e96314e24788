import type { Fleet } from '@tenantry/api';
import type { ReactNode } from 'react';
import { STATE_LOOKS, STATES } from './status.tsx';

export function totalOf(counts: Fleet['counts']): number {
  return STATES.reduce((sum, state) => sum + counts[state], 0);
}

/** A bar of the units by state. The numbers must stand beside it. */
export function Shares({ counts }: { counts: Fleet['counts'] }): ReactNode {
  return (
    <span className="shares" aria-hidden="true">
      {STATES.filter((state) => counts[state] > 0).map((state) => (
        <span key={state} data-tone={STATE_LOOKS[state].tone} style={{ flexGrow: counts[state] }} />
      ))}
    </span>
  );
}
