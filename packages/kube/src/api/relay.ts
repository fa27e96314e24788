import { type Duplex, Readable } from 'node:stream';
import type { Dispatcher } from 'undici';

export type HeaderMap = Record<string, string | string[] | undefined>;

/** A request that another program wrote. Header names are in lower case. */
export interface ForeignRequest {
  method: string;
  /** With its query. */
  path: string;
  headers: HeaderMap;
  body?: Buffer;
  /** The protocol to switch to, as for `exec` and `port-forward`. */
  upgrade?: string;
  /** The user to act as, instead of ourselves. */
  as?: string;
  signal: AbortSignal;
}

export interface ForeignAnswer {
  status: number;
  headers: HeaderMap;
  body: Readable;
  /** The connection, once it has switched protocols. */
  socket?: Duplex;
}

const CLAIMS_IDENTITY = /^(authorization$|cookie$|impersonate-|x-remote-)/;

/** Whatever the request says about who sends it gives way to our own headers. */
export function withIdentity({ headers, as }: ForeignRequest, ours: HeaderMap): HeaderMap {
  const rest = Object.entries(headers).filter(([name]) => !CLAIMS_IDENTITY.test(name));
  return { ...Object.fromEntries(rest), ...identityOf(ours, as) };
}

/** Groups that the kubeconfig impersonates would add their rights to those of `as`, so they are left out. */
export function identityOf(ours: HeaderMap, as: string | undefined): HeaderMap {
  return as === undefined ? ours : { authorization: ours.authorization, 'impersonate-user': as };
}

/** undici's `request` cannot switch protocols, and its `upgrade` loses the answer when the server refuses. */
export function relay(pool: Dispatcher, origin: string, request: ForeignRequest): Promise<ForeignAnswer> {
  const { method, path, headers, body, upgrade, signal } = request;
  return new Promise((resolve, reject) => {
    let answer: Readable | undefined;
    pool.dispatch(
      { origin, path, method, headers, body, upgrade, headersTimeout: 0, bodyTimeout: 0 },
      {
        onRequestStart(controller) {
          const abort = (): void => controller.abort(new Error('the caller hung up'));
          if (signal.aborted) abort();
          else signal.addEventListener('abort', abort, { once: true });
        },
        onRequestUpgrade(_controller, status, headers, socket) {
          resolve({ status, headers, body: Readable.from([]), socket });
        },
        onResponseStart(controller, status, headers) {
          if (status < 200) return;
          answer = new Readable({ read: () => controller.resume() });
          // The connection may break before anyone reads; a later reader still learns of it.
          answer.on('error', () => undefined);
          resolve({ status, headers, body: answer });
        },
        onResponseData(controller, chunk) {
          if (answer?.push(chunk) === false) controller.pause();
        },
        onResponseEnd() {
          answer?.push(null);
        },
        onResponseError(_controller, error) {
          answer?.destroy(error);
          reject(error);
        },
      },
    );
  });
}
