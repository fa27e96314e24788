import { didYouMean, UsageError } from '@tenantry/model';
import type { Clone } from './clone.ts';
import { DamagedCloneError, NotOfferedError } from './errors.ts';
import { branchRef, checkRefName } from './names.ts';
import type { StoredCommit } from './object-format.ts';
import { isObjectId } from './object-id.ts';
import type { RemoteRef, Transport } from './transport.ts';

const BRANCHES = 'refs/heads/';
const TAGS = 'refs/tags/';

/** Turns names into commits that the clone holds. `fetch` and `fetchRef` belong inside `Clone.change`. */
export class Remote {
  readonly address: string;
  readonly transport: Transport;
  readonly #clone: Clone;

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

  async fetch(text: string): Promise<StoredCommit> {
    const digits = checkRefName(text).toLowerCase();
    if (isObjectId(digits)) return this.#fetchId(digits);

    // Git prefers the tag, but tags are seldom protected, and one named "main" must not stand in for the branch.
    for (const name of text === 'HEAD' || text.startsWith('refs/') ? [text] : [BRANCHES + text, TAGS + text]) {
      const ref = await this.#findRef(name);
      if (ref) return this.fetchRef(ref);
    }
    const oid = /^[0-9a-f]{4,39}$/.test(digits) ? await this.#expand(digits) : undefined;
    if (oid) return this.#verify(oid);
    const suggestion = didYouMean(text, await this.#branchNames());
    throw new UsageError(`${this.address} has no branch, tag or commit "${text}"${suggestion}`);
  }

  async fetchRef(ref: RemoteRef): Promise<StoredCommit> {
    if (!(await this.#holds(ref.oid))) await this.#download([ref]);
    return this.#verify(ref.oid);
  }

  async #fetchId(oid: string): Promise<StoredCommit> {
    try {
      return await this.fetchRef({ name: oid, oid });
    } catch (error) {
      if (!(error instanceof NotOfferedError)) throw error;
    }
    // Some servers hand out nothing but the tips of their refs.
    await this.#downloadEverything();
    if (await this.#holds(oid)) return this.#verify(oid);
    throw new UsageError(`${this.address} has no commit ${oid}; push it, or check the id`);
  }

  async #expand(digits: string): Promise<string | undefined> {
    await this.#downloadEverything();
    const commits = [];
    for (const oid of await this.#clone.objects.expand(digits)) {
      if ((await this.#clone.objects.typeOf(oid)) === 'commit') commits.push(oid);
    }
    if (commits.length > 1) throw new UsageError(`several commits start with ${digits}; give more digits`);
    return commits[0];
  }

  async #downloadEverything(): Promise<void> {
    const refs = [...(await this.transport.listRefs(BRANCHES)), ...(await this.transport.listRefs(TAGS))];
    // This may empty the clone, so it comes before asking what is missing.
    await this.#clone.prepareDownload();
    const missing = [];
    for (const ref of refs) if (!(await this.#holds(ref.oid))) missing.push(ref);
    if (missing.length > 0) await this.#download(missing);
  }

  async #download(wanted: readonly RemoteRef[]): Promise<void> {
    await this.transport.download(wanted, await this.#clone.prepareDownload());
    for (const { name, oid } of wanted) {
      if (!(await this.#holds(oid))) throw new DamagedCloneError(`${name} did not arrive`);
      await this.#clone.hold(oid);
    }
  }

  /** Reads the commit and all its trees. A blob is checked when it is read. */
  async #verify(oid: string): Promise<StoredCommit> {
    const commit = await this.#clone.objects.peel(oid);
    await this.#clone.objects.files(commit.tree);
    return commit;
  }

  async #holds(oid: string): Promise<boolean> {
    return (await this.#clone.objects.typeOf(oid)) !== undefined;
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
