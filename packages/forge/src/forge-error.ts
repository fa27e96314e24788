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
