/** The command line or the environment asks for something that cannot be done. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** The cluster, git, Redis or a tool cannot be reached, or refuses our credentials. Worth a retry. */
export class UnreachableError extends Error {
  override readonly name = 'UnreachableError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** For `catch`, where a commit may have been taken away by a force-push. */
export function unlessGone(error: unknown): undefined {
  if (!(error instanceof UsageError)) throw error;
  return undefined;
}
