import { API_PATHS, type Session } from '@tenantry/api';
import { type ReactNode, useEffect, useState } from 'react';
import type { Connection } from '../data/changes.ts';
import { request } from '../data/request.ts';
import logo from '../logo.svg';
import { ThemeToggle } from './theme-toggle.tsx';

const CONNECTIONS = {
  connecting: { label: 'Connecting', tone: 'neutral' },
  live: { label: 'Live', tone: 'good' },
  lost: { label: 'Reconnecting', tone: 'warning' },
  unready: { label: 'Not ready', tone: 'bad' },
  standby: { label: 'Standby', tone: 'neutral' },
};

export type Standing = Connection | 'unready' | 'standby';

interface TopBarProps {
  /** Names the instance. */
  children: ReactNode;
  homeHash: string;
  /** Undefined until the visitor is let in. */
  connection: Standing | undefined;
  onSignOut: () => void;
}

export function TopBar({ children, homeHash, connection, onSignOut }: TopBarProps): ReactNode {
  return (
    <header className="top-bar">
      <a className="brand" href={homeHash}>
        <img src={logo} alt="" width="22" height="22" />
        Tenantry
      </a>
      {children}
      <div className="top-bar-tools">
        {connection && (
          <>
            <span className="connection" role="status" data-tone={CONNECTIONS[connection].tone}>
              {CONNECTIONS[connection].label}
            </span>
            <Account onSignOut={onSignOut} />
          </>
        )}
        <ThemeToggle />
      </div>
    </header>
  );
}

function Account({ onSignOut }: { onSignOut: () => void }): ReactNode {
  const [session, setSession] = useState<Session>();
  const [failed, setFailed] = useState(false);
  useEffect(() => {
    void request<Session>(API_PATHS.session).then((answer) => {
      if ('body' in answer) setSession(answer.body);
    });
  }, []);

  async function signOut(): Promise<void> {
    const answer = await request(API_PATHS.session, { method: 'DELETE' });
    if ('failure' in answer) setFailed(true);
    else onSignOut();
  }

  if (session?.via !== 'cookie') {
    const tenants = session?.tenants?.length ? ` · ${session.tenants.join(', ')}` : '';
    return session?.user && <span className="muted clipped">{session.user + tenants}</span>;
  }
  return (
    <button type="button" className="button quiet" onClick={() => void signOut()}>
      {failed ? 'Not signed out: try again' : 'Sign out'}
    </button>
  );
}
