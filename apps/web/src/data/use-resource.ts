import { ofInstance } from '@tenantry/api';
import { useContext, useEffect, useState } from 'react';
import { Changes } from './changes.ts';
import { InstanceName } from './instance.ts';
import { type Failure, isRefusal, request } from './request.ts';

/** Health and quota use change with no event. */
const POLL_MS = 10_000;

/** With neither, it is loading. With both, `data` is the last that is known. */
export interface Resource<Data> {
  data?: Data;
  failure?: Failure;
}

/** Keeps a route's answer up to date. A component that is given another path or instance needs another `key`. */
export function useResource<Data>(route: string): Resource<Data> {
  const instance = useContext(InstanceName);
  const path = instance === undefined ? route : ofInstance(route, instance);
  const changes = useContext(Changes);
  const [resource, setResource] = useState<Resource<Data>>({});

  useEffect(() => {
    let known: { body: Data; etag: string | null } | undefined;
    let mounted = true;

    const refresh = coalesced(async () => {
      const answer = await request<Data>(path, { headers: known?.etag ? { 'if-none-match': known.etag } : {} });
      if (!mounted) return;
      const failure = 'failure' in answer ? answer.failure : undefined;
      if ('body' in answer) known = answer;
      if (isRefusal(failure) || failure?.error === 'not-found') known = undefined;
      const data = known?.body;
      setResource((shown) => (shown.data === data && shown.failure === failure ? shown : { data, failure }));
    });

    refresh();
    changes.addEventListener('change', refresh);
    const timer = setInterval(() => {
      if (!document.hidden) refresh();
    }, POLL_MS);
    return () => {
      mounted = false;
      changes.removeEventListener('change', refresh);
      clearInterval(timer);
    };
  }, [changes, path]);

  return resource;
}

/** Calls that come while the work runs become one more run, so answers arrive in order however slow they are. */
function coalesced(work: () => Promise<void>): () => void {
  let last = Promise.resolve();
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    last = last.then(() => {
      waiting = false;
      return work();
    });
  };
}
