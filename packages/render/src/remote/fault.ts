import type { Diagnostic, UnitState } from '@tenantry/model';

const STATES = {
  'chart-fetch-failed': 'Failed',
  'chart-login-withheld': 'Failed',
  'chart-not-found': 'Blocked',
  'chart-host-not-allowed': 'Blocked',
  'invalid-chart': 'Blocked',
} as const;

/** Why a chart cannot be had. The message never holds a URL or a body that a server gave: either can hold a secret. */
export class FetchFault extends Error {
  override readonly name = 'FetchFault';
  readonly state: Extract<UnitState, 'Failed' | 'Blocked'>;

  constructor(
    message: string,
    readonly code: keyof typeof STATES = 'chart-fetch-failed',
  ) {
    super(message);
    this.state = STATES[code];
  }
}

/** It may be had later, with no change to the unit. */
export function isChartUnavailable({ code }: Diagnostic): boolean {
  return ['chart-fetch-failed', 'chart-not-found', 'chart-login-withheld'].includes(code);
}

/** Node's code for an error, which unlike its message holds no path. */
export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : 'unknown cause';
}
