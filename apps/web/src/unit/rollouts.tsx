import type { UnitDetail } from '@tenantry/api';
import { type ReactNode, useContext } from 'react';
import { InstanceName } from '../data/instance.ts';
import { waveHash } from '../fleet/filter.ts';
import { ROLLOUT_LOOKS } from '../rollout/looks.ts';
import { RolloutCard, RolloutStatus } from '../rollout/rollout-card.tsx';
import { Waves } from '../rollout/waves.tsx';

export function UnitRollouts({ rollouts }: Pick<UnitDetail, 'rollouts'>): ReactNode {
  const instance = useContext(InstanceName);
  return rollouts.map((rollout) => (
    <RolloutCard key={rollout.revision.commit} rollout={rollout} look={ROLLOUT_LOOKS[rollout.state]}>
      <div className="card-body stack tight">
        <p>This unit is in wave {rollout.wave}.</p>
        <Waves
          waves={rollout.waves}
          soakUntil={rollout.soakUntil}
          hashOf={(number) => waveHash(rollout, number, instance)}
          current={rollout.wave}
        />
        <RolloutStatus rollout={rollout} />
      </div>
    </RolloutCard>
  ));
}
