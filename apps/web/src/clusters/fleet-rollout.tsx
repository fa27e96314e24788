import { pageHash } from '@tenantry/api';
import type { ReactNode } from 'react';
import { waveHash } from '../fleet/filter.ts';
import { type Look, Status } from '../parts/status.tsx';
import { lookOfRollouts } from '../rollout/looks.ts';
import { RolloutCard, RolloutStatus } from '../rollout/rollout-card.tsx';
import { Waves } from '../rollout/waves.tsx';
import type { FleetRollout, Lane } from './lanes.ts';

const WITHOUT_ROLLOUT: Record<Exclude<Lane['standing'], 'open'>, Look> = {
  clear: { label: 'Nothing left to roll out', tone: 'good', icon: 'check' },
  behind: { label: 'Has not synced the latest commit', tone: 'neutral', icon: 'hourglass' },
  unknown: { label: 'Not known to this watcher', tone: 'warning', icon: 'question' },
};

export function RolloutAcrossClusters({ first, lanes }: FleetRollout): ReactNode {
  return (
    <RolloutCard rollout={first} look={lookOfRollouts(lanes.flatMap(({ rollout }) => rollout ?? []))}>
      <ol className="rows">
        {lanes.map((lane) => (
          <LaneRow key={lane.names[0]} {...lane} />
        ))}
      </ol>
    </RolloutCard>
  );
}

function LaneRow({ names, rollout, standing }: Lane): ReactNode {
  const only = names.length === 1 ? names[0] : undefined;
  const links = names.map((instance) => (
    <a key={instance} href={pageHash({ name: 'fleet', instance })}>
      {instance}
    </a>
  ));
  return (
    <li className="lane">
      <div className="lane-name">{only ? links : `${names.length} clusters`}</div>
      <div className="stack">
        {standing !== 'open' && (
          <div data-tone={WITHOUT_ROLLOUT[standing].tone}>
            <div className="wave">
              <Status look={WITHOUT_ROLLOUT[standing]} />
            </div>
          </div>
        )}
        {rollout && (
          <>
            <Waves
              waves={rollout.waves}
              soakUntil={rollout.soakUntil}
              hashOf={only ? (number) => waveHash(rollout, number, only) : undefined}
            />
            <RolloutStatus rollout={rollout} />
          </>
        )}
        {!only && <div className="facts small">{links}</div>}
      </div>
    </li>
  );
}
