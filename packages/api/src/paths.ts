/**
 * Relative to the dashboard's page, so that they work under any prefix. All but `session` are read with GET.
 *
 * A browser asks for what it wants. On the error `sign-in`, it posts a `SignIn` to `session` as JSON. The answer is 204
 * with an HttpOnly cookie, which `fetch` and `EventSource` then send unasked, or `sign-in` again for a wrong token.
 * DELETE signs out, and GET gives a `Session`. Other programs send `Authorization: Bearer TOKEN`.
 */
export const API_PATHS = {
  /** `Instances`, with an ETag. Where there are several, the routes below need to be told which; see `ofInstance`. */
  instances: 'api/v1/instances',
  /** A `Fleet`, with an ETag. Nothing is cached unasked: send `If-None-Match` yourself to get a 304. */
  fleet: 'api/v1/fleet',
  /** A `UnitDetail`; see `unitPath`. */
  unit: 'api/v1/unit',
  /** A `WorkloadPods`; see `podsPath`. */
  pods: 'api/v1/pods',
  /** A `PullDetail`, with an ETag; see `pullPath`. */
  pulls: 'api/v1/pulls',
  /**
   * Server-sent events, unnamed, each with a `ChangeHint` as its data. The first comes at once, so nothing is missed
   * over a reconnection. It is refused as the other routes are, and `EventSource` does not try again after that.
   * Health and quota use can change with no event: ask for an open unit again every 10 seconds or so.
   * Without an instance, it tells of them all.
   */
  events: 'api/v1/events',
  session: 'api/v1/session',
} as const;

/** The id is in the query, because proxies rewrite `%2F` and `/.` in a path. */
export function unitPath(id: string): string {
  return `${API_PATHS.unit}?id=${encodeURIComponent(id)}`;
}

/** Any of the paths above, for one of a service's instances. */
export function ofInstance(path: string, instance: string): string {
  return `${path}${path.includes('?') ? '&' : '?'}instance=${encodeURIComponent(instance)}`;
}

/** With a `repository`, it is of that team's own and not of the platform's. */
export function pullPath(number: number, repository?: string): string {
  return `${API_PATHS.pulls}/${number}${inRepository(repository)}`;
}

/** A `PullInstances`, with an ETag: what each instance says of it, without the diffs. */
export function pullInstancesPath(number: number, repository?: string): string {
  return `${pullPath(number)}/instances${inRepository(repository)}`;
}

function inRepository(repository: string | undefined): string {
  return repository === undefined ? '' : `?repository=${encodeURIComponent(repository)}`;
}

export interface SignIn {
  token: string;
}

export interface Session {
  /** What let the request in. Only `cookie` can be signed out of. */
  via: 'loopback' | 'token' | 'cookie' | 'proxy';
  /** The name that the proxy gave. */
  user?: string;
  /** Set for someone who does not see everything: the tenants of their groups, in any instance. */
  tenants?: string[];
}

/** Something may have changed: ask again for what is shown. At most two come in a second. */
export type ChangeHint = Record<string, never>;

/** The longest that an event stream is silent. */
export const HEARTBEAT_MS = 5000;
