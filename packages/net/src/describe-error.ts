import { messageOf, UsageError } from '@tenantry/model';

const PROXY_LOGIN = 'put user:password@ in the proxy URL';

export class ProxyError extends Error {
  override readonly name = 'ProxyError';

  static unreachable(proxy: URL, cause: unknown): ProxyError {
    return new ProxyError(`the proxy ${proxy.host} cannot be used: ${describeNetworkError(cause)}`);
  }

  static refused(proxy: URL, target: string, status: number): ProxyError {
    const fix = status === 407 ? PROXY_LOGIN : 'allow the host there, or list it in NO_PROXY';
    return new ProxyError(`the proxy ${proxy.host} refused to connect to ${target} (HTTP ${status}); ${fix}`);
  }
}

const TIMED_OUT = 'the server did not answer in time';

const DESCRIPTIONS: readonly (readonly [code: RegExp, text: string])[] = [
  [
    /SELF_SIGNED_CERT|^UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|^CERT_(UNTRUSTED|SIGNATURE_FAILURE)/,
    'the certificate is signed by an unknown authority; pass its CA with --ca-file',
  ],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)/, "the certificate is out of date; renew it, or check this machine's clock"],
  [/^ERR_TLS_CERT_ALTNAME_INVALID/, 'the certificate is for another host name; use a name that it lists'],
  [/^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH)/, 'the server does not speak TLS; check the scheme and the port'],
  [/^ECONNREFUSED/, 'connection refused; check the address and that the server is running'],
  [/^(ENOTFOUND|EAI_)/, 'the host name was not found in DNS; check it, or set HTTPS_PROXY if a proxy is needed'],
  [/^(EHOSTUNREACH|ENETUNREACH)/, 'no route to the host; check the network, or set HTTPS_PROXY if a proxy is needed'],
  [/^(ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)/, 'connecting timed out; check firewalls, HTTPS_PROXY and NO_PROXY'],
  [/^UND_ERR_(HEADERS|BODY)_TIMEOUT/, TIMED_OUT],
  [
    /^(ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH)/,
    'the connection closed before the answer was whole',
  ],
];

/** A short cause and its fix. The caller adds what was being reached. */
export function describeNetworkError(error: unknown): string {
  const chain = causesOf(error);
  for (const link of chain) {
    if (link instanceof ProxyError || link instanceof UsageError) return link.message;
    if (link.name === 'TimeoutError') return TIMED_OUT;
    // undici gives this refusal of a plain HTTP request no code of its own.
    if (link.message.startsWith('Proxy Authentication Required')) return `the proxy wants a login; ${PROXY_LOGIN}`;
    const code = 'code' in link ? String(link.code) : '';
    const known = DESCRIPTIONS.find(([pattern]) => pattern.test(code));
    if (known) return known[1];
  }
  return messageOf(chain.findLast((link) => link.message !== '') ?? error);
}

function causesOf(error: unknown): Error[] {
  const chain: Error[] = [];
  let link = error;
  while (link instanceof Error && !chain.includes(link)) {
    chain.push(link);
    link = link instanceof AggregateError ? link.errors[0] : link.cause;
  }
  return chain;
}
