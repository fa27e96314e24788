import { API_PATHS, type Fleet, type Instances, pageHash } from '@tenantry/api';
import { type ReactNode, useContext } from 'react';
import { ClustersPage } from '../clusters/clusters-page.tsx';
import { WhichInstance } from '../clusters/which-instance.tsx';
import { InstanceName } from '../data/instance.ts';
import { type Resource, useResource } from '../data/use-resource.ts';
import { FleetPage } from '../fleet/fleet-page.tsx';
import { Notice } from '../parts/notice.tsx';
import { PageHeader } from '../parts/page-header.tsx';
import { PullPage } from '../pull/pull-page.tsx';
import { PullOfFleetPage } from '../pull/pull-of-fleet-page.tsx';
import { UnitPage } from '../unit/unit-page.tsx';
import type { Address } from './use-address.ts';

const TO_FLEET = { label: 'Fleet', hash: pageHash({ name: 'fleet' }) };

interface PagesProps {
  address: Address;
  replaceAddress: (hash: string) => void;
}

export function Pages({ service, ...props }: PagesProps & { service: Resource<Instances> }): ReactNode {
  const { page, moves } = props.address;
  if (!page) {
    return (
      <>
        <PageHeader title="Page not found" back={TO_FLEET} />
        <Notice icon="search" title="This address names no page">
          Check the link, or <a href={TO_FLEET.hash}>go to the fleet</a>.
        </Notice>
      </>
    );
  }
  if (!service.data) return <ClustersPage resource={service} />;
  const { instances, pulls } = service.data;
  if (instances.length !== 1 && page.name === 'pull')
    return (
      <PullOfFleetPage key={`${page.repository ?? ''}#${page.number}`} page={page} pulls={pulls} back={TO_FLEET} />
    );
  if (instances.length !== 1 && page.instance === undefined)
    return page.name === 'unit' ? (
      <WhichInstance key={moves} page={page} instances={instances} />
    ) : (
      <ClustersPage resource={service} />
    );
  return (
    <InstanceName key={page.instance} value={page.instance}>
      <PagesOfInstance {...props} hasSiblings={instances.length > 1} />
    </InstanceName>
  );
}

/** It keeps the units while one of them is looked at, so the way back leads straight to its row. */
function PagesOfInstance({ address, replaceAddress, hasSiblings }: PagesProps & { hasSiblings: boolean }): ReactNode {
  const { page, cameFrom, moves, fleetHash } = address;
  const fleet = useResource<Fleet>(API_PATHS.fleet);
  const instance = useContext(InstanceName);
  const back = { label: (hasSiblings && instance) || TO_FLEET.label, hash: fleetHash };
  if (page?.name === 'unit') return <UnitPage key={moves} id={page.id} back={back} />;
  if (page?.name === 'pull') return <PullPage key={moves} pullKey={page} back={back} />;
  const lastUnit = cameFrom?.name === 'unit' && cameFrom.instance === instance ? cameFrom.id : undefined;
  return (
    <FleetPage
      key={moves}
      fleet={fleet}
      hash={fleetHash}
      onHash={replaceAddress}
      lastUnit={lastUnit}
      back={hasSiblings ? TO_FLEET : undefined}
    />
  );
}
