import { didYouMean, UsageError } from '@tenantry/model';
import type { Clone } from './clone.ts';
import { DamagedCloneError, NotOfferedError } from './errors.ts';
import { branchRef, checkRefName } from './names.ts';
import type { StoredCommit } from './object-format.ts';
import { isObjectId } from './object-id.ts';
import { ALL_HISTORY, type Download, type RemoteRef, type Transport } from './transport.ts';

const BRANCHES = 'refs/heads/';
const TAGS = 'refs/tags/';

/** Definitions are small. Whatever else an old commit holds is fetched only if it is read. */
export const SMALL_FILES = 'blob:limit=65536';
export const NO_FILES = 'tree:0';

export interface Need extends Omit<Download, 'held'> {
  /** Tips that lead to what is wanted, other than those of branches and tags. */
  readonly via?: readonly string[];
}

/** Brings into the clone what is asked for, and no history beyond that. Calls do not wait for each other. */
export class Remote {
  readonly address: string;
  readonly transport: Transport;
  readonly #clone: Clone;
  readonly #underWay = new Map<string, Promise<void>>();
  /** The tips whose whole history is here. */
  #exhausted: string | undefined;

  constructor(address: string, transport: Transport, clone: Clone) {
    this.address = address;
    this.transport = transport;
    this.#clone = clone;
  }

  async defaultBranch(): Promise<string> {
    const head = await this.#findRef('HEAD');
    if (head?.target?.startsWith(BRANCHES)) return head.target.slice(BRANCHES.length);
    const branches = await this.#branchNames();
    throw new UsageError(`${this.address} has no default branch; name one, such as ${branches.slice(0, 3).join(', ')}`);
  }

  async branch(name: string): Promise<RemoteRef | undefined> {
    return this.#findRef(branchRef(name));
  }

  /** The commit, with all its files. */
  async fetch(text: string): Promise<StoredCommit> {
    this.#clone.layOut();
    const commit = await this.#obtain(await this.resolve(text), undefined, (tree) =>
      this.#clone.objects.hasFiles(tree),
    );
    this.#clone.hold(commit.oid);
    return commit;
  }

  /** The commit, with its directories. */
  async snapshot(text: string): Promise<StoredCommit> {
    return this.#obtain(await this.resolve(text), SMALL_FILES, (tree) => this.#clone.objects.hasDirectories(tree));
  }

  /** The commit alone. */
  async commit(text: string): Promise<StoredCommit> {
    const oid = await this.resolve(text);
    this.#clone.keepCommit(oid);
    return this.#clone.objects.has(oid) ? this.#clone.objects.peel(oid) : this.snapshot(oid);
  }

  /** A file of one of these commits. */
  async blob(oid: string, commits: readonly string[]): Promise<Uint8Array> {
    const { objects } = this.#clone;
    const isHere = (): boolean => objects.has(oid);
    // Many files may be missing, and this brings all the small ones.
    if (!isHere()) await this.downloadAny({ wanted: commits, depth: 1, filter: SMALL_FILES }, isHere);
    if (!isHere()) await this.download({ wanted: [oid], filter: SMALL_FILES }).catch(unlessNotOffered);
    if (!isHere()) await this.downloadAny({ wanted: commits, depth: 1 }, isHere);
    return objects.blob(oid);
  }

  /** Throws a NotOfferedError unless the remote hands out these ids. */
  download({ wanted, depth, filter, maxBytes }: Need): Promise<void> {
    const key = JSON.stringify([wanted, depth, filter, maxBytes]);
    const start = async (): Promise<void> => {
      this.#clone.layOut();
      const held = depth ? this.#clone.held().filter((oid) => this.#clone.objects.has(oid)) : [];
      await this.transport.download({ wanted, held, depth, filter, maxBytes });
      this.#clone.grew();
    };
    const download = this.#underWay.get(key) ?? start().finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, download);
    return download;
  }

  /** Some servers hand out nothing but the tips of their refs. Those are deepened until `isHere`, or to the end. */
  async downloadAny(need: Need, isHere: () => boolean | Promise<boolean>): Promise<void> {
    try {
      await this.download(need);
      return;
    } catch (error) {
      unlessNotOffered(error);
    }
    const wanted = [...new Set([...(await this.#tips()), ...(need.via ?? [])])];
    const search = [this.#clone.objects.generation, ...wanted].join();
    const deepen = async (filter: string | undefined, isDone: typeof isHere): Promise<void> => {
      for (const depth of [16, 256, 4096, ALL_HISTORY]) {
        await this.download({ ...need, wanted, depth, filter });
        if (await isDone()) return;
      }
      this.#exhausted = search;
    };
    if (wanted.length === 0) return;
    // Commits alone come first, so that a wrong id does not bring every file there has ever been.
    const areKnown = (): boolean => need.wanted.every((oid) => this.#clone.objects.has(oid));
    if (!areKnown() && this.#exhausted !== search) await deepen(NO_FILES, areKnown);
    if (areKnown() && !(await isHere())) await deepen(need.filter, isHere);
  }

  async #obtain(
    oid: string,
    filter: string | undefined,
    suffices: (tree: string) => Promise<boolean>,
  ): Promise<StoredCommit> {
    const { objects } = this.#clone;
    const isHere = async (): Promise<boolean> => objects.has(oid) && suffices((await objects.peel(oid)).tree);
    this.#clone.keepFiles([oid]);
    if (!(await isHere())) {
      await this.downloadAny({ wanted: [oid], depth: 1, filter }, isHere);
      if (!objects.has(oid)) throw new UsageError(`${this.address} has no commit ${oid}; push it, or check the id`);
      if (!(await isHere())) throw new DamagedCloneError(`files of ${oid} did not arrive`);
    }
    return objects.peel(oid);
  }

  async resolve(text: string): Promise<string> {
    const digits = checkRefName(text).toLowerCase();
    if (isObjectId(digits)) return digits;

    // Git prefers the tag, but tags are seldom protected, and one named "main" must not stand in for the branch.
    for (const name of text === 'HEAD' || text.startsWith('refs/') ? [text] : [BRANCHES + text, TAGS + text]) {
      const ref = await this.#findRef(name);
      if (ref) return ref.oid;
    }
    const oid = /^[0-9a-f]{4,39}$/.test(digits) ? await this.#expand(digits) : undefined;
    if (oid) return oid;
    const suggestion = didYouMean(text, await this.#branchNames());
    throw new UsageError(`${this.address} has no branch, tag or commit "${text}"${suggestion}`);
  }

  async #expand(digits: string): Promise<string | undefined> {
    const wanted = await this.#tips();
    if (wanted.length > 0) await this.download({ wanted, depth: ALL_HISTORY, filter: NO_FILES });
    const commits = [];
    for (const oid of await this.#clone.objects.expand(digits)) {
      if ((await this.#clone.objects.typeOf(oid)) === 'commit') commits.push(oid);
    }
    if (commits.length > 1) throw new UsageError(`several commits start with ${digits}; give more digits`);
    return commits[0];
  }

  async #tips(): Promise<string[]> {
    const refs = [...(await this.transport.listRefs(BRANCHES)), ...(await this.transport.listRefs(TAGS))];
    return [...new Set(refs.map(({ oid }) => oid))];
  }

  async #findRef(name: string): Promise<RemoteRef | undefined> {
    const ref = (await this.transport.listRefs(name)).find((each) => each.name === name);
    if (ref && !isObjectId(ref.oid)) throw new UsageError(`${this.address} must use SHA-1 object ids`);
    return ref;
  }

  async #branchNames(): Promise<string[]> {
    const branches = await this.transport.listRefs(BRANCHES);
    if (branches.length === 0) throw new UsageError(`${this.address} is empty; push a first commit`);
    return branches.map(({ name }) => name.slice(BRANCHES.length));
  }
}

export function unlessNotOffered(error: unknown): void {
  if (!(error instanceof NotOfferedError)) throw error;
}
