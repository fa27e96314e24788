import type { ReactNode } from 'react';
import { Callout } from '../parts/callout.tsx';

export function Problems({ problems }: { problems: readonly string[] }): ReactNode {
  if (problems.length === 0) return null;
  return (
    <Callout tone="bad" role="alert" title="Tenantry needs attention">
      {problems.map((problem) => (
        <p key={problem} className="message">
          {problem}
        </p>
      ))}
    </Callout>
  );
}
