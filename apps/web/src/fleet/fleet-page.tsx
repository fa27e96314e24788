import type { Fleet } from '@tenantry/api';
import { type ReactNode, useContext } from 'react';
import { InstanceName } from '../data/instance.ts';
import type { Resource } from '../data/use-resource.ts';
import { Diagnostics } from '../parts/diagnostics.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { type Back, PageHeader } from '../parts/page-header.tsx';
import { type Filter, filterAt, filterHash } from './filter.ts';
import { Origin } from './origin.tsx';
import { Problems } from './problems.tsx';
import { PullList } from './pull-list.tsx';
import { RevisionCard } from './revision-card.tsx';
import { Rollouts } from './rollouts.tsx';
import { StateCounts } from './state-counts.tsx';
import { Units } from './units.tsx';
import './fleet.css';

interface FleetPageProps {
  fleet: Resource<Fleet>;
  /** The page's address, which holds the filter. */
  hash: string;
  onHash: (hash: string) => void;
  /** The unit whose page the visitor has just left. */
  lastUnit: string | undefined;
  /** Set where the instance is one of several. */
  back: Back | undefined;
}

export function FleetPage({ fleet, hash, onHash, lastUnit, back }: FleetPageProps): ReactNode {
  const instance = useContext(InstanceName);
  const filter = filterAt(hash);
  const onFilter = (changed: Filter): void => onHash(filterHash(changed, instance));
  return (
    <>
      <PageHeader title={fleet.data?.instance ?? instance ?? 'Fleet'} heading={back ? instance : 'Fleet'} back={back}>
        {fleet.data && <Origin repository={fleet.data.repository} branch={fleet.data.branch} />}
      </PageHeader>
      <Loaded resource={fleet}>
        {(data) => (
          <>
            <Problems problems={data.problems} />
            <Rollouts rollouts={data.rollouts} filter={filter} />
            <StateCounts
              counts={data.counts}
              chosen={filter.state}
              onChoose={(state) => onFilter({ ...filter, state })}
            />
            <div className="columns fleet">
              <Units fleet={data} filter={filter} onFilter={onFilter} lastUnit={lastUnit} />
              <div className="stack">
                <RevisionCard fleet={data} />
                <Diagnostics title="Repository" diagnostics={data.diagnostics} />
                <PullList pulls={data.pulls} />
              </div>
            </div>
          </>
        )}
      </Loaded>
    </>
  );
}
