import type { ApiError } from '@tenantry/api';

const STATUSES: Record<ApiError['error'], number> = {
  'bad-request': 400,
  'sign-in': 401,
  forbidden: 403,
  'not-found': 404,
  busy: 429,
  internal: 500,
  standby: 503,
  unavailable: 503,
};

/** An answer other than the one that was asked for. Its message is sent as it is. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly status: number;

  constructor(
    readonly error: ApiError['error'],
    message: string,
  ) {
    super(message);
    this.status = STATUSES[error];
  }
}
