import type { Quota, QuotaUse } from '@tenantry/api';
import { type ReactNode, useId } from 'react';
import { Card } from '../parts/card.tsx';
import { Tag } from '../parts/status.tsx';

const NEARLY_FULL = 0.8;

export function QuotaCard({ quota: { namespace, name, resources } }: { quota: Quota }): ReactNode {
  return (
    <Card title={`Quota of ${namespace}`} aside={name === namespace ? undefined : name}>
      <ul className="quota card-body">
        {resources.map((use) => (
          <Gauge key={use.resource} use={use} />
        ))}
      </ul>
    </Card>
  );
}

function Gauge({ use: { resource, hard, used, fraction = 0 } }: { use: QuotaUse }): ReactNode {
  const id = useId();
  const tone = fraction >= 1 ? 'bad' : fraction >= NEARLY_FULL ? 'warning' : 'busy';
  const amount = used === undefined ? `limit ${hard}` : `${used} of ${hard}`;
  return (
    <li data-tone={tone}>
      <div className="facts spread">
        <label htmlFor={id}>{resource}</label>
        {tone !== 'busy' && <Tag tone={tone}>{fraction > 1 ? 'Over' : fraction === 1 ? 'Full' : 'Nearly full'}</Tag>}
      </div>
      <meter id={id} value={fraction} aria-valuetext={amount} />
      <div className="facts spread small">
        <span>{amount}</span>
        <span>{used === undefined ? 'not counted yet' : `${Math.round(fraction * 100)}%`}</span>
      </div>
    </li>
  );
}
