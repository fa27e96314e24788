import type { Wave, WaveUnits } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Status } from '../parts/status.tsx';
import { TimeLeft } from '../parts/time.tsx';
import { formatCount, plural } from '../parts/wording.ts';
import { WAVE_LOOKS } from './looks.ts';
import './rollout.css';

const MOST_NAMED = 3;

interface WavesProps {
  /** Those of a plan have no state. */
  waves: readonly (WaveUnits & Partial<Wave>)[];
  soakUntil?: string;
  /** Where a wave's units are listed. Waves count from 1. */
  hashOf?: (wave: number) => string;
  current?: number;
}

export function Waves({ waves, soakUntil, hashOf, current }: WavesProps): ReactNode {
  return (
    <ol className="waves">
      {waves.map(({ state, count, units }, index) => {
        const Box = hashOf ? 'a' : 'div';
        const look = state && WAVE_LOOKS[state];
        return (
          <li key={index} data-state={state} data-tone={look?.tone ?? 'neutral'}>
            <Box className="wave" href={hashOf?.(index + 1)} aria-current={current === index + 1 || undefined}>
              <span className="wave-line">
                <span className="strong">Wave {index + 1}</span>
                {look && <Status look={look} />}
              </span>
              <span className="wave-line muted small">
                <span className="clipped">{describeUnits({ count, units })}</span>
                {state === 'soaking' && soakUntil && <TimeLeft until={soakUntil} parts={2} />}
              </span>
            </Box>
          </li>
        );
      })}
    </ol>
  );
}

/** `tenant/shop`, or `41 units: a, b, c, …` */
function describeUnits({ count, units }: WaveUnits): string {
  if (count === 1 && units[0]) return units[0];
  const names = units.slice(0, MOST_NAMED).map((id) => id.slice(id.indexOf('/') + 1));
  if (names.length === 0) return plural(count, 'unit');
  return `${formatCount(count)} units: ${names.join(', ')}${count > names.length ? ', …' : ''}`;
}
