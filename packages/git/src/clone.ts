import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, UnreachableError, UsageError } from '@tenantry/model';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { DamagedCloneError } from './errors.ts';
import { isObjectId } from './object-id.ts';
import { ObjectReader } from './object-reader.ts';
import { SCRATCH } from './pack.ts';
import { Repack } from './repack.ts';

/** Each download adds a pack, and each lookup tries every pack. So after this many additions the clone is repacked. */
export const REPACK_AFTER = 50;
const HELD_COMMITS = 4;
const KEPT_COMMITS = 2000;

/** Holds the remote's address, and proves that the directory is ours to empty. */
const MARKER = 'tenantry-remote';
/** Lists the commits whose files are all here. To git, it says that their parents may not be. */
const HELD = 'shallow';
const CONTENTS = ['objects', 'refs', 'packed-refs', 'retired', HELD];

/** The bare clone on disk: a cache of single commits and files, any of which can be fetched again. */
export class Clone {
  readonly objects: ObjectReader;
  readonly #gitdir: string;
  readonly #address: string;
  readonly #exclusive = pLimit(1);
  /** What a repack keeps: commits that were walked lately, and the files of those in use since the last repack. */
  readonly #walked = new LRUCache<string, true>({ maxSize: KEPT_COMMITS, sizeCalculation: () => 1 });
  #used = new Set<string>();
  readonly #readers = new Map<WeakRef<object>, readonly string[]>();
  readonly #collected = new FinalizationRegistry<WeakRef<object>>((reader) => this.#readers.delete(reader));
  #additions = 0;
  #discards = 0;
  #repacking: Promise<void> | undefined;

  constructor(
    gitdir: string,
    address: string,
    private readonly repackAfter = REPACK_AFTER,
  ) {
    this.#gitdir = gitdir;
    this.#address = address;
    this.objects = new ObjectReader(gitdir);
    const owner = this.#read(MARKER);
    const foreign = ['.git', 'HEAD', 'config', ...CONTENTS].find((name) => existsSync(join(gitdir, name)));
    if (owner === undefined && foreign) {
      throw new UsageError(`${gitdir} holds "${foreign}", which Tenantry did not put there; use another directory`);
    }
    try {
      this.#remove(SCRATCH);
      this.layOut();
      this.#additions = readdirSync(join(gitdir, 'objects/pack')).filter((name) => name.endsWith('.idx')).length;
    } catch (cause) {
      throw new UsageError(`cannot keep a clone in ${gitdir}: ${messageOf(cause)}`, { cause });
    }
  }

  /** If `work` meets damage, it runs once more on an empty clone. */
  async repairing<T>(work: () => Promise<T>): Promise<T> {
    const { generation } = this.objects;
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof DamagedCloneError)) throw error;
    }
    // What was deleted meanwhile, by a repack or another repair, only has to be fetched again.
    if (generation === this.objects.generation) this.#discard();
    return work().catch((cause: unknown) => {
      if (!(cause instanceof DamagedCloneError)) throw cause;
      const advice = `check the remote with "git fsck", and the disk of ${this.#gitdir}`;
      throw new UnreachableError(`a new clone of ${this.#address} is damaged too: ${cause.message}; ${advice}`);
    });
  }

  /** The same for work that writes objects, which no repack may delete under it. */
  change<T>(work: () => Promise<T>): Promise<T> {
    return this.#exclusive(() => {
      this.layOut();
      return this.repairing(work);
    });
  }

  /** Starts afresh if the directory was emptied, or holds another clone. */
  layOut(): void {
    const isOurs = this.#read(MARKER) === this.#marker;
    if (!isOurs || !['HEAD', 'objects/pack', 'refs'].every((name) => existsSync(join(this.#gitdir, name))))
      this.#discard();
  }

  /** The latest commits whose files are all here, so that a download need not bring those. */
  held(): string[] {
    return (this.#read(HELD) ?? '').split('\n').filter(isObjectId);
  }

  hold(commit: string): void {
    const held = this.held();
    if (held[0] === commit) return;
    this.layOut();
    const latest = [...new Set([commit, ...held])].slice(0, HELD_COMMITS);
    writeFileSync(join(this.#gitdir, `${HELD}.new`), latest.map((oid) => `${oid}\n`).join(''));
    renameSync(join(this.#gitdir, `${HELD}.new`), join(this.#gitdir, HELD));
  }

  keepCommit(oid: string): void {
    this.#walked.set(oid, true);
  }

  /** Their files outlast the next repack, and any other for as long as `reader` lives. */
  keepFiles(commits: readonly string[], reader?: object): void {
    for (const oid of commits) this.#used.add(oid);
    if (!reader) return;
    const reference = new WeakRef(reader);
    this.#readers.set(reference, commits);
    this.#collected.register(reader, reference);
  }

  /** Counts a download or a commit of our own. Nobody waits for the repack that it may start. */
  grew(): void {
    if (++this.#additions < this.repackAfter || this.#repacking) return;
    this.#additions = 0;
    this.#repacking = this.#repack()
      // Damage is met again, and repaired, by the next read that it matters to.
      .catch(() => undefined)
      .finally(() => (this.#repacking = undefined));
  }

  async close(): Promise<void> {
    await this.#repacking;
    await this.#exclusive(() => this.objects.release());
  }

  async #repack(): Promise<void> {
    const discards = this.#discards;
    const repack = await this.#exclusive(() => Repack.start(this.objects));
    const used = this.#used;
    this.#used = new Set();
    await repack.keep(
      [...this.#walked.keys()],
      new Set([...this.held(), ...used, ...[...this.#readers.values()].flat()]),
    );
    await this.#exclusive(async () => {
      await repack.keep([], [...this.held(), ...this.#used]);
      if (discards === this.#discards) repack.finish();
    });
  }

  /** The word tells it from a clone with whole histories, whose refs would promise too much. */
  get #marker(): string {
    return `shallow ${this.#address}`;
  }

  /** The list of held commits goes first, so that a crash in between leaves none that promises a missing object. */
  #discard(): void {
    this.#discards++;
    for (const name of CONTENTS.toReversed()) this.#remove(name);
    mkdirSync(this.#gitdir, { recursive: true, mode: 0o700 });
    writeFileSync(join(this.#gitdir, MARKER), this.#marker);
    writeFileSync(join(this.#gitdir, 'HEAD'), 'ref: refs/heads/unused\n');
    writeFileSync(join(this.#gitdir, 'config'), '[core]\n\trepositoryformatversion = 0\n\tbare = true\n');
    for (const path of ['objects/pack', 'refs']) mkdirSync(join(this.#gitdir, path), { recursive: true });
    this.objects.release();
  }

  #read(name: string): string | undefined {
    const path = join(this.#gitdir, name);
    return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  }

  #remove(name: string): void {
    rmSync(join(this.#gitdir, name), { recursive: true, force: true });
  }
}
