import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

export type Verdict = 'approved' | 'changes-requested' | 'commented';
export type Role = 'read' | 'write' | 'maintain';

export interface Push {
  id: number;
  sha: string;
  at: number;
  by: string;
}
export interface StoredComment {
  id: number;
  author: string;
  body: string;
  createdAt: number;
  updatedAt: number;
  edited?: boolean;
  /** One of GitLab's system notes. */
  system?: boolean;
}
export interface StoredPull {
  number: number;
  author: string;
  title: string;
  description: string;
  branch: string;
  base: string;
  fork: boolean;
  head: string;
  createdAt: number;
  updatedAt: number;
  /** All to its branch, oldest first. */
  pushes: Push[];
  comments: StoredComment[];
  merged?: { sha: string; method: string; onto: string; at: number };
}

export interface PushRules {
  /** An extended regular expression. */
  authorEmail?: string;
  signed?: boolean;
}

/** The one fork shares the objects, and keeps its refs in a git namespace of this name. */
export const FORK_NAMESPACE = 'fork';
export const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };

const PRE_RECEIVE = `#!/bin/sh
while read -r _ new _; do
  for commit in $(git rev-list "$new" --not --all 2>/dev/null); do
    git log -1 --format=%ae "$commit" | grep -Eq "$(git config rules.authorEmail)" ||
      { echo "The author's email does not follow the pattern" >&2; exit 1; }
    [ "$(git config rules.signed)" = false ] || git cat-file commit "$commit" | grep -q '^gpgsig' ||
      { echo 'Commits must be signed' >&2; exit 1; }
  done
done
`;

/** A bare git repository, and the pull requests that a mock forge keeps beside it. */
export class HostedRepository {
  readonly roles = new Map<string, Role>();
  readonly pulls: StoredPull[] = [];
  /** Called when the head of an open pull request has moved. */
  onPush: (pull: StoredPull, push: Push) => void = () => undefined;
  readonly #pushes = new Map<string, Push[]>();
  #tips = new Map<string, string>();
  #aheadMs = 0;
  #lastId = 0;

  constructor(
    readonly directory: string,
    private readonly headRefOf: (number: number) => string,
  ) {
    this.git('init', '--quiet', '--bare', '--initial-branch=main', '--template=');
    for (const key of ['uploadpack.allowAnySHA1InWant', 'uploadpack.allowFilter']) this.git('config', key, 'true');
    this.git('config', 'transfer.hideRefs', 'refs/namespaces');
    this.git('config', 'receive.autogc', 'false');
  }

  git(...args: string[]): string {
    const identity = ['-c', 'user.name=Forge', '-c', 'user.email=forge@example.com'];
    const options = { cwd: this.directory, env: GIT_ENV, input: '', encoding: 'utf8', stdio: 'pipe' } as const;
    return execFileSync('git', [...identity, ...args], options).trim();
  }

  nextId(): number {
    return ++this.#lastId;
  }

  now(): number {
    return Date.now() + this.#aheadMs;
  }

  advanceClock(ms: number): void {
    this.#aheadMs += ms;
  }

  setPushRules({ authorEmail = '', signed = false }: PushRules): void {
    this.git('config', 'rules.authorEmail', authorEmail);
    this.git('config', 'rules.signed', String(signed));
    this.git('config', 'core.hooksPath', '.');
    writeFileSync(join(this.directory, 'pre-receive'), PRE_RECEIVE, { mode: 0o755 });
  }

  canWrite(user: string): boolean {
    return (this.roles.get(user) ?? 'read') !== 'read';
  }

  pull(number: unknown): StoredPull | undefined {
    return this.pulls[Number(number) - 1];
  }

  tip(branch: string, fork = false): string | undefined {
    return this.#tips.get(refOf(branch, fork));
  }

  pushesTo(branch: string, fork: boolean): Push[] {
    const pushes = this.#pushes.get(refOf(branch, fork)) ?? [];
    this.#pushes.set(refOf(branch, fork), pushes);
    return pushes;
  }

  /** A full id, if that commit exists. */
  resolve(name: string): string | undefined {
    if (this.tip(name)) return this.tip(name);
    if (this.pulls.some(({ head }) => head === name)) return name;
    try {
      return this.git('rev-parse', '--verify', '--end-of-options', `${name}^{commit}`);
    } catch {
      return undefined;
    }
  }

  /** Takes note of the branches that have moved. */
  sync(by: string): void {
    const listed = this.git('for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads', 'refs/namespaces');
    const before = this.#tips;
    this.#tips = new Map(listed.split('\n').map((line) => line.split(' ') as [string, string]));
    for (const [ref, sha] of this.#tips) {
      if (before.get(ref) === sha) continue;
      const push = { id: this.nextId(), sha, at: this.now(), by };
      const pushes = this.#pushes.get(ref) ?? [];
      this.#pushes.set(ref, pushes);
      pushes.push(push);
      for (const pull of this.pulls.filter((each) => !each.merged && refOf(each.branch, each.fork) === ref)) {
        Object.assign(pull, { head: sha, updatedAt: push.at });
        this.git('update-ref', this.headRefOf(pull.number), sha);
        this.onPush(pull, push);
      }
    }
  }

  /** Without a commit, it deletes the branch. */
  moveBranch(branch: string, sha: string | undefined, by: string, fork = false): void {
    this.git('update-ref', ...(sha ? [refOf(branch, fork), sha] : ['-d', refOf(branch, fork)]));
    this.sync(by);
  }

  /** An empty commit. A new branch starts from `main`. */
  commit(branch: string, message: string, by: string, fork = false): string {
    const parent = this.tip(branch, fork) ?? this.tip('main');
    const tree = parent ? [`${parent}^{tree}`, '-p', parent] : [this.git('mktree')];
    const sha = this.git('commit-tree', ...tree, '-m', message);
    this.moveBranch(branch, sha, by, fork);
    return sha;
  }

  /** Undefined if a branch is missing, or both are the same. */
  open(
    fields: Pick<StoredPull, 'author' | 'title' | 'description' | 'branch' | 'base' | 'fork'>,
  ): StoredPull | undefined {
    const { branch, fork, base } = fields;
    const head = this.tip(branch, fork);
    if (!head || !this.tip(base) || (branch === base && !fork)) return undefined;
    const times = { createdAt: this.now(), updatedAt: this.now() };
    const pull = {
      ...fields,
      ...times,
      number: this.pulls.length + 1,
      head,
      pushes: this.pushesTo(branch, fork),
      comments: [],
    };
    this.git('update-ref', this.headRefOf(pull.number), head);
    this.pulls.push(pull);
    return pull;
  }

  /** Oldest first. */
  commitsOf({ head, base, merged }: StoredPull, onto = merged?.onto ?? base): { sha: string; message: string }[] {
    const log = this.git('log', '--reverse', '-z', '--format=%H%B', `${onto}..${head}`, '--').split('\0');
    return log.filter(Boolean).map((entry) => ({ sha: entry.slice(0, 40), message: entry.slice(40).trim() }));
  }

  /** The last commit that merging would make, or undefined on a conflict. No branch moves. */
  mergeOnto(onto: string, pull: StoredPull, method: string): string | undefined {
    const { head: sha, number, title } = pull;
    const steps = method === 'rebase' ? this.commitsOf(pull, onto) : [{ sha, message: `${title} (#${number})` }];
    const second = method === 'merge' ? ['-p', sha] : [];
    try {
      return steps.reduce((parent, step) => {
        const tree = this.git('merge-tree', '--write-tree', onto, step.sha);
        return this.git('commit-tree', tree, '-p', parent, ...second, '-m', step.message);
      }, onto);
    } catch {
      return undefined;
    }
  }

  /** False on a conflict. */
  merge(pull: StoredPull, method: string, by: string, made?: string): boolean {
    const onto = this.tip(pull.base) ?? '';
    const sha = made ?? this.mergeOnto(onto, pull, method);
    if (!sha) return false;
    Object.assign(pull, { merged: { sha, method, onto, at: this.now() }, updatedAt: this.now() });
    this.moveBranch(pull.base, sha, by);
    return true;
  }

  addComment(pull: StoredPull, author: string, body: string, system = false): StoredComment {
    const now = this.now();
    const comment = { id: this.nextId(), author, body, createdAt: now, updatedAt: now, system };
    pull.comments.push(comment);
    return comment;
  }

  editComment(comment: StoredComment, body: string): void {
    Object.assign(comment, { body, updatedAt: Math.max(this.now(), comment.updatedAt + 1), edited: true });
  }
}

function refOf(branch: string, fork: boolean): string {
  return `${fork ? `refs/namespaces/${FORK_NAMESPACE}/` : ''}refs/heads/${branch}`;
}
