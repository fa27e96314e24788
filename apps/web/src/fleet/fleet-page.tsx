import type { Fleet } from '@tenantry/api';
import type { ReactNode } from 'react';
import type { Resource } from '../data/use-resource.ts';
import { Callout } from '../parts/callout.tsx';
import { Diagnostics } from '../parts/diagnostics.tsx';
import { Icon } from '../parts/icon.tsx';
import { ForgeLink } from '../parts/links.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { PageHeader } from '../parts/page-header.tsx';
import { type Filter, filterAt, filterHash } from './filter.ts';
import { PullList } from './pull-list.tsx';
import { RevisionCard } from './revision-card.tsx';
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
}

export function FleetPage({ fleet, hash, onHash, lastUnit }: FleetPageProps): ReactNode {
  const filter = filterAt(hash);
  const onFilter = (changed: Filter): void => onHash(filterHash(changed));
  return (
    <>
      <PageHeader title={fleet.data?.instance ?? 'Fleet'} heading="Fleet">
        {fleet.data && <Origin fleet={fleet.data} />}
      </PageHeader>
      <Loaded resource={fleet}>
        {(data) => (
          <>
            {data.problems.length > 0 && (
              <Callout tone="bad" role="alert" title="Tenantry needs attention">
                {data.problems.map((problem) => (
                  <p key={problem} className="message">
                    {problem}
                  </p>
                ))}
              </Callout>
            )}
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

function Origin({ fleet: { repository, branch } }: { fleet: Fleet }): ReactNode {
  return (
    <>
      <span>
        <Icon name="repository" />
        <ForgeLink url={repository}>{repository.replace(/^https?:\/\/|\.git$/g, '')}</ForgeLink>
      </span>
      <span>
        <Icon name="branch" />
        {branch}
      </span>
    </>
  );
}
