import type { ReactNode } from 'react';
import type { Failure } from '../data/request.ts';
import type { Resource } from '../data/use-resource.ts';
import { Callout } from './callout.tsx';
import type { IconName } from './icon.tsx';
import { Notice } from './notice.tsx';

const FAILURES: Partial<Record<Failure['error'], { icon: IconName; title: string }>> = {
  'sign-in': { icon: 'lock', title: 'Not signed in' },
  forbidden: { icon: 'lock', title: 'No access' },
  'not-found': { icon: 'search', title: 'Not found' },
  standby: { icon: 'pause', title: 'This watcher is on standby' },
  unavailable: { icon: 'hourglass', title: 'Tenantry is not ready to answer' },
  unreachable: { icon: 'warning', title: 'Cannot reach Tenantry' },
};

interface LoadedProps<Data> {
  resource: Resource<Data>;
  children: (data: Data) => ReactNode;
}

/** Shows the data, or why there is none. */
export function Loaded<Data>({ resource: { data, failure }, children }: LoadedProps<Data>): ReactNode {
  if (data !== undefined) {
    return (
      <>
        {failure && (
          <Callout tone="warning" role="alert" title="This may be out of date">
            <p>{failure.message}</p>
          </Callout>
        )}
        {children(data)}
      </>
    );
  }
  if (!failure) {
    return (
      <p className="loading" role="status">
        Loading…
      </p>
    );
  }
  return (
    <div className="card" role="alert">
      <Notice {...(FAILURES[failure.error] ?? { icon: 'warning', title: 'Something went wrong' })}>
        {failure.message}
      </Notice>
    </div>
  );
}
