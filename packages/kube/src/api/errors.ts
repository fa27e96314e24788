import { isJsonObject, type Json, listAt, parseJson, textAt, valueAt } from '@tenantry/model';

export interface ApiCause {
  reason?: string;
  message?: string;
  field?: string;
}

/** The API server answered, and refused. */
export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly status: number;
  /** As in the server's `Status`, such as `Conflict` or `Invalid`; empty when it gave none. */
  readonly reason: string;
  readonly causes: ApiCause[];

  constructor(status: number, reason: string, message: string, causes: ApiCause[] = []) {
    super(message);
    this.status = status;
    this.reason = reason;
    this.causes = causes;
  }
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

export function errorFromStatus(status: Json | undefined, fallbackCode: number): ApiError {
  const stated = valueAt(status, 'code');
  const code = typeof stated === 'number' ? stated : fallbackCode;
  const causes = listAt(status, 'details', 'causes').map((cause) => ({
    reason: textAt(cause, 'reason'),
    message: textAt(cause, 'message'),
    field: textAt(cause, 'field'),
  }));
  const message = textAt(status, 'message') ?? `the API server answered ${code}`;
  return new ApiError(code, textAt(status, 'reason') ?? '', message, causes);
}

/** A load balancer or an aggregated server may answer with text or a page instead of a `Status`. */
export function errorFromResponse(code: number, body: string): ApiError {
  const status = parseObject(body);
  if (status?.kind === 'Status') return errorFromStatus(status, code);
  const line = body.trim();
  const detail = /^[^<{\p{Cc}][^\p{Cc}]{0,200}$/u.test(line) ? `: ${line}` : '';
  return new ApiError(code, '', `the API server answered ${code}${detail}`);
}

/** Never throws, as a parser's message would quote the text. */
export function parseObject(text: string): Record<string, Json | undefined> | undefined {
  try {
    const value = parseJson(text);
    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
