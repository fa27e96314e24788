import type { ApiError } from '@tenantry/api';

const TIMEOUT_MS = 30_000;

/** What the API refused with, or that no answer came from it. */
export type Failure = ApiError | { error: 'unreachable'; message: string };

export type FetchResult<Body> = { body: Body; etag: string | null } | { unchanged: true } | { failure: Failure };

/** Never rejects. */
export async function request<Body>(path: string, init: RequestInit = {}): Promise<FetchResult<Body>> {
  const response = await fetch(path, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => undefined);
  if (!response) return unreachable('The service does not answer.');
  if (response.status === 204 || response.status === 304) return { unchanged: true };
  const body: unknown = await response.json().catch(() => undefined);
  if (response.ok && body !== undefined) return { body: body as Body, etag: response.headers.get('etag') };
  if (isApiError(body)) return { failure: body };
  if (response.status === 401)
    return { failure: { error: 'forbidden', message: 'Your sign-in at the proxy has ended. Reload the page.' } };
  return unreachable(`Something other than Tenantry answered, with HTTP status ${response.status}.`);
}

function unreachable(message: string): { failure: Failure } {
  return { failure: { error: 'unreachable', message } };
}

function isApiError(body: unknown): body is ApiError {
  return typeof body === 'object' && body !== null && 'error' in body && 'message' in body;
}

export function isRefusal(failure: Failure | undefined): boolean {
  return failure?.error === 'sign-in' || failure?.error === 'forbidden';
}
