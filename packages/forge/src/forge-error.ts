const FIXES: Partial<Record<number, string>> = {
  403: "Check the token's scopes, and that its account may write to the repository.",
  404: "Check the repository's URL, and that the token's account can see it.",
};

/** The forge answered, and refused. `cause` says what was asked and what it said; the usual fix is added. */
export class ForgeError extends Error {
  override readonly name = 'ForgeError';
  readonly status: number;

  constructor(status: number, cause: string, fix = FIXES[status] ?? '') {
    const line = cause.replace(/\s+/g, ' ').trim().slice(0, 300).replace(/\.$/, '');
    super(`The forge answered ${status}: ${line}. ${fix}`.trim());
    this.status = status;
  }
}

/** Undefined if the request is refused with one of these statuses, which each client's errors carry. */
export async function unless<T>(statuses: number[], request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof Error && 'status' in error && statuses.includes(Number(error.status))) return undefined;
    throw error;
  }
}
