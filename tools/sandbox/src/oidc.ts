import { generateKeyPairSync, sign } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface MockIssuer {
  readonly url: string;
  stop(): Promise<void>;
}

/** As much of OpenID Connect as a sign-in takes. It signs in whichever of `groups`' users `login_hint` names. */
export async function startMockIssuer(clientId: string, groups: Record<string, string[]>): Promise<MockIssuer> {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const encoded = (value: object): string => Buffer.from(JSON.stringify(value)).toString('base64url');

  function idTokenOf(user: string): string {
    const now = Math.floor(Date.now() / 1000);
    const identity = { sub: user, email: `${user}@example.org`, email_verified: true, groups: groups[user] };
    const claims = { iss: url, aud: clientId, iat: now, exp: now + 3600, ...identity };
    const signed = `${encoded({ alg: 'ES256' })}.${encoded(claims)}`;
    const signature = sign('sha256', Buffer.from(signed), { key: privateKey, dsaEncoding: 'ieee-p1363' });
    return `${signed}.${signature.toString('base64url')}`;
  }

  function answerTo(path: string, form: URLSearchParams): object {
    if (path === '/keys') return { keys: [publicKey.export({ format: 'jwk' })] };
    if (path === '/token')
      return { token_type: 'Bearer', access_token: 'unused', id_token: idTokenOf(form.get('code') ?? '') };
    return {
      issuer: url,
      authorization_endpoint: `${url}/authorize`,
      token_endpoint: `${url}/token`,
      jwks_uri: `${url}/keys`,
      id_token_signing_alg_values_supported: ['ES256'],
    };
  }

  const server = createServer((request, response) => {
    const { pathname, searchParams: query } = new URL(request.url ?? '', url);
    void text(request).then((body) => {
      if (pathname === '/authorize') {
        const grant = new URLSearchParams({ code: query.get('login_hint') ?? '', state: query.get('state') ?? '' });
        response.writeHead(302, { location: `${query.get('redirect_uri') ?? ''}?${grant.toString()}` }).end();
      } else {
        response.writeHead(200, { 'content-type': 'application/json' });
        response.end(JSON.stringify(answerTo(pathname, new URLSearchParams(body))));
      }
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
