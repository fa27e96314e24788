import type { Forge, PullRequest } from '@tenantry/forge';
import type { Repository } from '@tenantry/git';
import { clip } from '@tenantry/model';
import { type Range, rangeOf, type RevertTarget } from './range.ts';

const TITLE_LIMIT = 200;
const REASON_LIMIT = 2000;

export interface RevertRequest {
  repository: Repository;
  forge: Forge;
  /** The branch that holds the target, and that the pull request is for. */
  branch: string;
  target: RevertTarget;
  reason?: string;
  /** For a person's explicit command: an earlier revert that was closed, or has been undone, is no obstacle. */
  again?: boolean;
}

export type RevertOutcome =
  | { status: 'opened'; pull: PullRequest }
  /** Without a pull request if only its branch tells of it, as when it was closed. */
  | { status: 'exists'; pull: PullRequest | undefined }
  | { status: 'conflict'; files: string[] }
  | { status: 'nothing' };

/** Opens the pull request that undoes the target, once. */
export async function openRevert(request: RevertRequest): Promise<RevertOutcome> {
  const { repository, forge, branch, target, reason, again = false } = request;
  const tip = await repository.fetch(`refs/heads/${branch}`);
  const range = await rangeOf(target, { repository, forge, branch, tip });
  const name = `tenantry/revert/${range.to.oid.slice(0, 12)}`;
  async function earlier(state: 'open' | 'merged'): Promise<PullRequest | undefined> {
    const pulls = await forge.listPulls(state, branch);
    return pulls.find(({ fromFork, headBranch }) => !fromFork && headBranch.replace(/-\d+$/, '') === name);
  }

  const open = await earlier('open');
  if (open) return { status: 'exists', pull: open };
  const merged = await earlier('merged');
  if (merged && !again) return { status: 'exists', pull: merged };

  // An old branch may be stale or hold someone's work, so it is neither used nor overwritten.
  let headBranch = name;
  for (let attempt = 2; await repository.remoteTip(headBranch); attempt++) {
    if (!again) return { status: 'exists', pull: undefined };
    headBranch = `${name}-${attempt}`;
  }

  const { title, message, description } = wordRevert(range, reason);
  const change = { tip, from: range.from, to: range.to.oid };
  const pushed = await repository.pushRevert({ ...change, branch: headBranch, message });
  if ('conflicts' in pushed) return { status: 'conflict', files: pushed.conflicts };
  if ('empty' in pushed) return merged ? { status: 'exists', pull: merged } : { status: 'nothing' };
  try {
    return { status: 'opened', pull: await forge.createPull({ title, description, headBranch, baseBranch: branch }) };
  } catch (error) {
    // Another process may have been faster, or the answer was lost.
    const pull = await earlier('open');
    if (pull) return { status: 'exists', pull };
    throw error;
  }
}

/** Nothing of the reverted message but its subject is repeated, so no trailer is inherited. */
function wordRevert({ from, to, title }: Range, reason?: string): Record<'title' | 'message' | 'description', string> {
  const subject = `Revert "${plainLine(title, TITLE_LIMIT)}"`;
  const others = from === to.parents[0] ? '' : `\nIt also reverts the commits before it, back to the state of ${from}.`;
  const body = `This reverts commit ${to.oid}.${others}`;
  const why = reason ? `\n\nReason: ${plainLine(reason, REASON_LIMIT).replace(/[\\`*_[\]<>&~|$]/g, '\\$&')}` : '';
  return { title: subject, message: `${subject}\n\n${body}\n`, description: body + why };
}

/** A zero-width space keeps a forge from reading a mention, or an order to close an issue. */
function plainLine(text: string, limit: number): string {
  const line = text
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim()
    .replaceAll('@', '@\u200b')
    .replace(
      /\b((?:clos|fix|resolv|reopen|implement)[a-z]*)(?=:? (?:issues? )?\S*(?:[#!]|GH-|\/issues\/)\d)/gi,
      '$1\u200b',
    );
  return clip(line, limit + 1);
}
