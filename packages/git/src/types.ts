import type { Environment, Tree } from '@tenantry/model';
import type { Network } from '@tenantry/net';

export interface RepositoryOptions {
  readonly url: string;
  /** Holds the bare clone. It is a cache, for one process at a time. */
  readonly directory: string;
  readonly network: Network;
  /** For HTTP(S). A function is asked before each request, so it can renew a short-lived token. */
  readonly token?: string | (() => Promise<string>);
  readonly username?: string;
  readonly committer?: Committer;
  /** A file or directory of the public keys that commits must be signed with. */
  readonly verify?: string;
  /** The environment of the system git. By default, this process's. */
  readonly env?: Environment;
  /** How long the remote may stay silent. By default, a minute. */
  readonly stallTimeoutMs?: number;
  /**
   * Set for a team's own repository: whether the login is Tenantry's, or for its Secret to give. Such a repository is
   * held to the limits of a source, and may not redirect to another host.
   */
  readonly forTeam?: 'platform' | 'own';
}

export interface Commit {
  readonly oid: string;
  readonly message: string;
  readonly parents: readonly string[];
}

export interface CommitSummary {
  readonly subject: string;
  /** The name alone. */
  readonly author: string;
  readonly committedAt: Date;
}

/** Which repository some files come from, and where in its history. */
export interface SourceIdentity {
  /** The addresses of its remotes, `origin` first, without protocol, port or login. */
  readonly repositories: readonly string[];
  /** For files on this machine: the checkout's root, or the directory itself outside any checkout. */
  readonly directory?: string;
  /** The way from the repository's root to the files. */
  readonly prefix: string;
  readonly head?: Head;
}

export interface Head {
  readonly oid: string;
  /** When it was committed, in seconds. */
  readonly time: number;
  /** Where a shallow clone's history ends, it goes by `committedBy`, the latest time that the ancestor can have. */
  descendsFrom(ancestor: string, committedBy: number): Promise<boolean>;
}

export interface HistoryOptions {
  /** Ids that the remote does not have are ignored. */
  readonly stopAt?: readonly string[];
  readonly limit: number;
}

export interface Author {
  readonly name: string;
  readonly email: string;
}

/** Who makes our own commits. */
export interface Committer {
  readonly author?: () => Promise<Author | undefined>;
  /** A private SSH key, or an armored OpenPGP one, with no passphrase. */
  readonly signingKey?: string;
}

export interface Publication {
  readonly branch: string;
  readonly files: ReadonlyMap<string, string>;
  /** Which of the branch's other files may be deleted. By default, all. */
  readonly owns?: (path: string) => boolean;
  /** If the branch is not at this commit, nothing is published. */
  readonly onlyAt?: string;
  readonly message: (changedPaths: string[]) => string;
  /** Called before each push, once the tip that it builds on is fixed. It throws if newer files may be there by now. */
  readonly confirm?: () => Promise<void>;
}

/** `changedPaths` is what the merge changes against the base or, with conflicts, what the head changed. */
export type MergeResult =
  | { readonly tree: Tree; readonly conflicts: []; readonly changedPaths: string[] }
  | { readonly tree: undefined; readonly conflicts: string[]; readonly changedPaths: string[] };

/** Undoes, on top of `tip`, the change that led from `from` to `to`. */
export interface Revert {
  readonly tip: string;
  readonly from: string;
  readonly to: string;
  readonly branch: string;
  readonly message: string;
}

export type RevertResult = { commit: string } | { conflicts: string[] } | { empty: true };

/** Calls may overlap. History is fetched as far as each answer needs it. */
export interface Repository {
  defaultBranch(): Promise<string>;
  /** Asks the remote for this one branch and downloads nothing. */
  remoteTip(branch: string): Promise<string | undefined>;
  /** The id that a full ref or `HEAD` has now, which may be a tag's own. It downloads nothing. */
  resolve(ref: string): Promise<string>;
  /** Takes a branch, a tag, a full ref or a commit id, and gives the commit id. A branch wins over a tag. */
  fetch(ref: string): Promise<string>;
  /**
   * Fetches the heads of pull requests together, by commit id, with what merging them into the commit `base` takes. No
   * other call waits for it, and heads that it has seen cost no request. It gives those that it could not take: with a
   * UsageError if the head is at fault, as when it is too large, and otherwise with an error that may pass.
   */
  fetchHeads(base: string, heads: readonly string[]): Promise<ReadonlyMap<string, Error>>;
  /** Fetches the commit if the clone lacks it, but its large files only once they are read. */
  tree(commit: string): Promise<Tree>;
  /** Why the commit is not trusted, if `verify` is set and none of its keys signed it. */
  whyUntrusted(commit: string): Promise<string | undefined>;
  identify(commit: string): Promise<SourceIdentity>;
  /** Undefined if the remote does not hand out the commit. */
  summaryOf(commit: string): Promise<CommitSummary | undefined>;
  /** As `git rev-list COMMIT --not STOP_AT`: newest first. */
  history(commit: string, options: HistoryOptions): Promise<Commit[]>;
  /** As `git rev-list --first-parent COMMIT`: newest first. */
  firstParents(commit: string, limit: number): Promise<Commit[]>;
  /** Merges in memory. The tree's revision is `head`. Histories with no single starting point are a UsageError. */
  merge(base: string, head: string): Promise<MergeResult>;
  /** Pushes the revert as a new branch. If the branch is there already, it stays as it is and its tip is given. */
  pushRevert(revert: Revert): Promise<RevertResult>;
  /** Makes the branch hold these files. Gives the new commit, or undefined when it already held them. */
  publish(publication: Publication): Promise<string | undefined>;
  /** Rejects unless the remote lets us begin a push. It sends nothing, so rules for single branches do not show. */
  checkPush(): Promise<void>;
  /** Ends the requests under way and waits until the directory is at rest. */
  close(): Promise<void>;
}
