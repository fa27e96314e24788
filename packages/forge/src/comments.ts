import type { Comment, CommitStatus, Forge } from './forge.ts';

/** Keeps one comment of ours that starts with `marker`, which is put before a `body` that lacks it. */
export async function ensureComment(
  forge: Pick<Forge, 'writeComment'>,
  number: number,
  comments: readonly Comment[],
  marker: string,
  body: string,
): Promise<void> {
  const marked = body.startsWith(marker) ? body : `${marker}\n${body}`;
  // Anyone can paste a marker.
  const existing = comments.find((comment) => comment.own && comment.body.startsWith(marker));
  if (existing && asStored(existing.body) === asStored(marked)) return;
  await forge.writeComment(number, marked, existing?.id);
}

/** Forges keep every status ever set, and GitHub only 1,000 for a commit and context. */
export async function ensureStatus(
  forge: Pick<Forge, 'listStatuses' | 'setStatus'>,
  commit: string,
  status: CommitStatus,
): Promise<void> {
  const existing = (await forge.listStatuses(commit)).find(({ context }) => context === status.context);
  const same =
    existing?.state === status.state &&
    existing.url === status.url &&
    isSameOrCut(existing.description, status.description);
  if (!same) await forge.setStatus(commit, status);
}

function asStored(body: string): string {
  return body.replaceAll('\r\n', '\n').trimEnd();
}

/** Somewhat under the smallest limit, which is GitHub's 140. */
const SHORTEST_CUT = 130;

function isSameOrCut(stored: string, wanted: string): boolean {
  const cut = stored.length >= SHORTEST_CUT && wanted.startsWith(stored.replace(/(…|\.\.\.)$/, ''));
  return cut || stored.trim() === wanted.trim();
}
