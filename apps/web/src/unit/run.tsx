import type { PlayRun } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Card } from '../parts/card.tsx';
import { PlaceLink } from '../parts/links.tsx';
import { STATE_LOOKS, Status, Tag, type Tone } from '../parts/status.tsx';
import { Ago } from '../parts/time.tsx';
import { formatSpan } from '../parts/wording.ts';

const SUCCEEDED = { ...STATE_LOOKS.Ready, label: 'Succeeded' };
const OUTCOMES: readonly [keyof PlayRun['counts'], Tone][] = [
  ['ok', 'good'],
  ['changed', 'warning'],
  ['skipped', 'neutral'],
  ['failed', 'bad'],
  ['unreachable', 'bad'],
];

export function RunCard({ run }: { run: PlayRun }): ReactNode {
  const { succeeded, startedAt, endedAt, attempt, counts, error, failures, output } = run;
  const timing = (
    <>
      <Ago time={endedAt} /> · took {formatSpan(Date.parse(endedAt) - Date.parse(startedAt), 2)}
      {attempt > 1 && ` · attempt ${attempt}`}
    </>
  );
  return (
    <Card title="Latest run" aside={timing}>
      <ul className="rows">
        <li className="run-outcome">
          <Status look={succeeded ? SUCCEEDED : STATE_LOOKS.Failed} />
          {OUTCOMES.map(([name, tone]) => (
            <Tag key={name} tone={counts[name] > 0 ? tone : 'neutral'}>
              {counts[name]} {name}
            </Tag>
          ))}
        </li>
        {error && <li className="message">{error}</li>}
        {failures.map(({ task, host, message, source }, index) => (
          <li key={index}>
            <div className="facts">
              <span className="strong">{task}</span>
              <span>failed on {host}</span>
              {source && <PlaceLink place={source} />}
            </div>
            <p className="message">{message}</p>
          </li>
        ))}
      </ul>
      {output.length > 0 && (
        <pre className="output" role="group" aria-label="Output" tabIndex={0}>
          {output.join('\n')}
        </pre>
      )}
    </Card>
  );
}
