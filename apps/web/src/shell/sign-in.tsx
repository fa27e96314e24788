import { API_PATHS, type SignIn as Credentials } from '@tenantry/api';
import { type ReactNode, useState } from 'react';
import { request } from '../data/request.ts';
import { Callout } from '../parts/callout.tsx';
import { PageHeader } from '../parts/page-header.tsx';

export function SignIn({ onSignIn }: { onSignIn: () => void }): ReactNode {
  const [token, setToken] = useState('');
  const [problem, setProblem] = useState<string>();

  async function submit(): Promise<void> {
    setProblem(undefined);
    const answer = await request(API_PATHS.session, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ token: token.trim() } satisfies Credentials),
    });
    if (!('failure' in answer)) onSignIn();
    else setProblem(answer.failure.error === 'sign-in' ? 'That is not the token.' : answer.failure.message);
  }

  return (
    <form
      className="sign-in card"
      onSubmit={(event) => {
        event.preventDefault();
        void submit();
      }}
    >
      <PageHeader title="Sign in" />
      <label htmlFor="token">Token</label>
      <input
        id="token"
        className="field"
        type="password"
        autoComplete="current-password"
        aria-describedby="token-help"
        required
        autoFocus
        value={token}
        onChange={(event) => setToken(event.target.value)}
      />
      <p id="token-help" className="muted">
        The value of <code>TENANTRY_DASHBOARD_TOKEN</code>.
      </p>
      {problem && <Callout tone="bad" role="alert" title={problem} />}
      <button type="submit" className="button primary">
        Sign in
      </button>
    </form>
  );
}
