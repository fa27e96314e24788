import type { Dependency } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Capped } from '../parts/capped.tsx';
import { Card } from '../parts/card.tsx';
import { UnitLink } from '../parts/links.tsx';
import { type Look, STATE_LOOKS, Status } from '../parts/status.tsx';

const UNKNOWN: Look = { label: 'No such unit', tone: 'bad', icon: 'question' };
const HIDDEN: Look = { label: "The platform's", tone: 'neutral', icon: 'lock' };

export function Dependencies({ title, units }: { title: string; units: Dependency[] }): ReactNode {
  if (units.length === 0) return null;
  return (
    <Card title={title}>
      <Capped items={units} first={8}>
        {(shown) => (
          <ul className="rows">
            {shown.map(({ id, state, hidden }) => (
              <li key={id} className="facts spread">
                {state ? <UnitLink id={id} /> : <span>{id}</span>}
                <Status look={state ? STATE_LOOKS[state] : hidden ? HIDDEN : UNKNOWN} />
              </li>
            ))}
          </ul>
        )}
      </Capped>
    </Card>
  );
}
