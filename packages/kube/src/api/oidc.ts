import { OpenIDConnectAuth } from '@kubernetes/client-node/dist/oidc_auth.js';
import { type JsonObject, textAt, UnreachableError } from '@tenantry/model';
import { describeNetworkError, type Network } from '@tenantry/net';
import { fetch, type RequestInit } from 'undici';
import type { AuthPlugin, PluginCredentials } from './auth-plugin.ts';
import { parseObject } from './errors.ts';

const TIMEOUT_MS = 30_000;

/** The library decides when to renew. Its own request would ignore proxies, private CAs and the client secret. */
export function oidcPlugin(config: Record<string, string>, network: Network, ca: string | undefined): AuthPlugin {
  const auth = new OpenIDConnectAuth();
  const dispatcher = network.dispatcher({ ca });

  async function ask(url: string, init?: RequestInit): Promise<JsonObject | undefined> {
    const response = await fetch(url, { ...init, dispatcher, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const answer = parseObject(await response.text());
    if (!response.ok) throw new Error(`its issuer answered ${textAt(answer, 'error') ?? response.status}`);
    return answer;
  }

  async function refresh(token: string): Promise<{ id_token: string; refresh_token: string; expires_at: number }> {
    const { 'idp-issuer-url': issuer = '', 'client-id': id = '', 'client-secret': secret } = config;
    const metadata = await ask(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`);
    const body = new URLSearchParams({ grant_type: 'refresh_token', refresh_token: token, client_id: id });
    const login = Buffer.from([id, secret ?? ''].map(encodeURIComponent).join(':')).toString('base64');
    const headers = secret ? { authorization: `Basic ${login}` } : undefined;
    const answer = await ask(textAt(metadata, 'token_endpoint') ?? '', { method: 'POST', headers, body });
    const idToken = textAt(answer, 'id_token');
    if (!idToken) throw new Error('its issuer gave no ID token');
    return {
      id_token: idToken,
      refresh_token: textAt(answer, 'refresh_token') ?? token,
      expires_at: OpenIDConnectAuth.expirationFromToken(idToken),
    };
  }

  return async () => {
    const credentials: PluginCredentials = { headers: {} };
    const user = { name: 'user', authProvider: { name: 'oidc', config } };
    await auth.applyAuthentication(user, credentials, { refresh }).catch((error: unknown) => {
      const cause = error instanceof SyntaxError ? 'it is malformed' : describeNetworkError(error);
      throw new UnreachableError(`the kubeconfig's OIDC token cannot be renewed: ${cause}; log in again`);
    });
    return credentials;
  };
}
