import { API_PATHS } from '@tenantry/api';
import { createContext, useContext, useEffect, useState } from 'react';

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 10_000;

/** Gets a `change` event whenever what is shown should be asked for again. */
export const Changes = createContext(new EventTarget());

export type Connection = 'connecting' | 'live' | 'lost';

/** Passes the service's events on to `Changes`. */
export function useEventStream(wanted: boolean): Connection {
  const changes = useContext(Changes);
  const [connection, setConnection] = useState<Connection>('connecting');

  useEffect(() => {
    if (!wanted) return undefined;
    let stream: EventSource | undefined;
    let retry: number | undefined;
    let delayMs = FIRST_RETRY_MS;

    function announce(state: Connection): void {
      setConnection(state);
      changes.dispatchEvent(new Event('change'));
    }
    function close(): void {
      clearTimeout(retry);
      stream?.close();
    }
    function reopen(): void {
      close();
      // A browser has six connections to a host, which six tabs in the background would use up.
      if (document.hidden) return;
      stream = new EventSource(API_PATHS.events);
      stream.onmessage = () => {
        delayMs = FIRST_RETRY_MS;
        announce('live');
      };
      // EventSource gives up for good on an error status, such as a proxy's during a restart.
      stream.onerror = () => {
        close();
        announce('lost');
        retry = setTimeout(reopen, delayMs);
        delayMs = Math.min(delayMs * 2, LONGEST_RETRY_MS);
      };
    }

    reopen();
    document.addEventListener('visibilitychange', reopen);
    return () => {
      document.removeEventListener('visibilitychange', reopen);
      close();
    };
  }, [changes, wanted]);

  return connection;
}
