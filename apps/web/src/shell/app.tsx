import { API_PATHS, type Instances, type InstanceSummary, pageHash } from '@tenantry/api';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { type Connection, useEventStream } from '../data/changes.ts';
import { type Failure, isRefusal } from '../data/request.ts';
import { useResource } from '../data/use-resource.ts';
import { InstanceMenu } from './instance-menu.tsx';
import { Pages } from './pages.tsx';
import { SignIn } from './sign-in.tsx';
import { type Standing, TopBar } from './top-bar.tsx';
import { useAddress } from './use-address.ts';
import './shell.css';

export function App(): ReactNode {
  // Signing in or out starts afresh, so that nothing of the time before stays in memory.
  const [visit, setVisit] = useState(0);
  return <Visit key={visit} isFirst={visit === 0} onAccessChange={() => setVisit(visit + 1)} />;
}

function Visit({ isFirst, onAccessChange }: { isFirst: boolean; onAccessChange: () => void }): ReactNode {
  const [address, replaceAddress] = useAddress();
  const service = useResource<Instances>(API_PATHS.instances);
  const { data, failure } = service;
  const instances = data?.instances ?? [];
  const only = instances.length === 1 ? instances[0] : undefined;
  const shown = only ?? instances.find(({ name }) => name === address.page?.instance);
  const isLoaded = data !== undefined;
  const admitted = (data ?? failure) !== undefined && !isRefusal(failure);
  const connection = useEventStream(admitted);
  const main = useRef<HTMLElement>(null);

  useEffect(() => {
    const placedByPage = main.current?.contains(document.activeElement) && document.activeElement !== main.current;
    if ((isFirst && address.moves === 0) || placedByPage) return;
    scrollTo(0, 0);
    main.current?.querySelector('h1')?.focus({ preventScroll: true });
  }, [isFirst, isLoaded, address.moves]);

  return (
    <>
      <a
        className="skip-link"
        href="#content"
        onClick={(event) => {
          // The hash is the page's address.
          event.preventDefault();
          main.current?.focus();
        }}
      >
        Skip to content
      </a>
      <TopBar
        homeHash={only ? address.fleetHash : pageHash({ name: 'fleet' })}
        connection={admitted ? standingOf(connection, failure, shown) : undefined}
        onSignOut={onAccessChange}
      >
        {only && <span className="instance clipped">{only.name}</span>}
        {instances.length > 1 && <InstanceMenu instances={instances} page={address.page ?? { name: 'fleet' }} />}
      </TopBar>
      <main id="content" ref={main} tabIndex={-1}>
        {failure?.error === 'sign-in' ? (
          <SignIn onSignIn={onAccessChange} />
        ) : (
          <Pages address={address} service={service} replaceAddress={replaceAddress} />
        )}
      </main>
    </>
  );
}

/** An open stream alone does not say that the service works. */
function standingOf(
  connection: Connection,
  failure: Failure | undefined,
  shown: InstanceSummary | undefined,
): Standing {
  if (failure?.error === 'standby' || shown?.leader === 'other') return 'standby';
  if (connection !== 'live') return connection;
  if (failure) return 'lost';
  return shown?.problems.length ? 'unready' : 'live';
}
