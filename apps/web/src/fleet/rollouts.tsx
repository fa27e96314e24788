import type { Rollout } from '@tenantry/api';
import { type ReactNode, useContext } from 'react';
import { InstanceName } from '../data/instance.ts';
import { ROLLOUT_LOOKS } from '../rollout/looks.ts';
import { RolloutCard, RolloutStatus } from '../rollout/rollout-card.tsx';
import { Waves } from '../rollout/waves.tsx';
import { type Filter, filterHash, waveHash, waveIn } from './filter.ts';

/** A wave narrows the list to its units, and a second click undoes that. */
export function Rollouts({ rollouts, filter }: { rollouts: readonly Rollout[]; filter: Filter }): ReactNode {
  const instance = useContext(InstanceName);
  return rollouts.map((rollout) => {
    const current = waveIn([rollout], filter) && filter.wave?.number;
    const hashOf = (number: number): string =>
      number === current ? filterHash({ ...filter, wave: undefined }, instance) : waveHash(rollout, number, instance);
    return (
      <RolloutCard key={rollout.revision.commit} rollout={rollout} look={ROLLOUT_LOOKS[rollout.state]}>
        <div className="card-body stack tight">
          <Waves waves={rollout.waves} soakUntil={rollout.soakUntil} hashOf={hashOf} current={current} />
          <RolloutStatus rollout={rollout} />
        </div>
      </RolloutCard>
    );
  });
}
