import type { RolloutPlan } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Card } from '../parts/card.tsx';
import { plural } from '../parts/wording.ts';
import { Waves } from '../rollout/waves.tsx';

export function Plan({ plan: { waves, summary, atOnce } }: { plan: RolloutPlan }): ReactNode {
  return (
    <Card title="Rollout after the merge">
      <div className="card-body stack tight">
        <Waves waves={waves} />
        <p className="muted">
          {summary}
          {atOnce.count > 0 && `; ${plural(atOnce.count, 'unit')} at once`}
        </p>
      </div>
    </Card>
  );
}
