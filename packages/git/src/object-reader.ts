import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { LIMITS, messageOf, type TreeFile, UsageError } from '@tenantry/model';
import git from 'isomorphic-git';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { DamagedCloneError } from './errors.ts';
import { objectIdOf } from './object-id.ts';
import { parseCommit, parseTree, type StoredCommit, type StoredObject, type TreeEntry } from './object-format.ts';
import { ObjectSizes } from './object-sizes.ts';

const CACHED_TREE_ENTRIES = 200_000;
const SHARED_TREE_ENTRIES = 20_000;
const CACHED_COMMIT_BYTES = 8 * 2 ** 20;
const COMMIT_OVERHEAD_BYTES = 1024;
const PACK_CACHE_BYTES = 64 * 2 ** 20;
const PACK_CACHE_IDLE_MS = 10_000;
const CACHED_WHOLE_TREES = 20_000;
const CACHED_SIZES = 100_000;

/** Reads the objects of one git directory, and checks each against its id. */
export class ObjectReader {
  readonly #trees = new LRUCache<string, readonly TreeEntry[]>({
    maxSize: CACHED_TREE_ENTRIES,
    sizeCalculation: (entries) => entries.length + 1,
  });
  readonly #entries = new LRUCache<string, TreeEntry>({ maxSize: SHARED_TREE_ENTRIES, sizeCalculation: () => 1 });
  /** Each poll and each merge walks the same recent history. */
  readonly #commits = new LRUCache<string, StoredCommit>({
    maxSize: CACHED_COMMIT_BYTES,
    sizeCalculation: ({ message }) => message.length + COMMIT_OVERHEAD_BYTES,
  });
  readonly #knownSizes = new LRUCache<string, number>({ maxSize: CACHED_SIZES, sizeCalculation: () => 1 });
  #sizes: ObjectSizes | undefined;
  readonly #limit = pLimit(16);
  /** isomorphic-git keeps whole packs and every unpacked delta here and evicts nothing, so it is dropped as a whole. */
  #packs: { readonly cache: object; readonly expiry: NodeJS.Timeout; bytesRead: number } | undefined;
  /** Trees of which all directories, or all files, are known to be here. */
  readonly #whole = new LRUCache<string, 'directories' | 'files'>({
    maxSize: CACHED_WHOLE_TREES,
    sizeCalculation: () => 1,
  });
  /** A large directory differs from its last version in a few entries, and shares the others with it. */
  #present = new WeakSet<TreeEntry>();
  #generation = 0;

  constructor(readonly gitdir: string) {}

  /** Changes whenever objects may have been deleted. */
  get generation(): number {
    return this.#generation;
  }

  /** Forgets what the repack did not keep. Old versions would otherwise fill the caches for thousands of commits. */
  repacked(kept: ReadonlySet<string>): void {
    this.#generation++;
    this.#dropPacks();
    this.#whole.clear();
    this.#present = new WeakSet();
    for (const cache of [this.#trees, this.#commits, this.#knownSizes])
      for (const oid of [...cache.keys()]) if (!kept.has(oid)) cache.delete(oid);
    for (const [bytes, { oid }] of [...this.#entries]) if (!kept.has(oid)) this.#entries.delete(bytes);
  }

  release(): void {
    this.repacked(new Set());
  }

  /** Asks the indexes alone, and not those of alternates. */
  has(oid: string): boolean {
    return (this.#sizes ??= new ObjectSizes(this.gitdir)).has(oid);
  }

  hasDirectories(tree: string): Promise<boolean> {
    return this.#hasAll(tree, 'directories');
  }

  hasFiles(tree: string): Promise<boolean> {
    return this.#hasAll(tree, 'files');
  }

  async #hasAll(tree: string, level: 'directories' | 'files'): Promise<boolean> {
    if ([level, 'files'].includes(this.#whole.get(tree) ?? '')) return true;
    if (!this.has(tree)) return false;
    for (const entry of await this.entries(tree)) {
      const { type, oid } = entry;
      if (type === 'directory' && !(await this.#hasAll(oid, level))) return false;
      if (type === 'directory' || type === 'submodule' || level !== 'files' || this.#present.has(entry)) continue;
      if (!this.has(oid)) return false;
      this.#present.add(entry);
    }
    this.#whole.set(tree, level);
    return true;
  }

  async typeOf(oid: string): Promise<string | undefined> {
    return (await this.#find(oid))?.type;
  }

  blob(oid: string): Promise<Uint8Array> {
    return this.#read(oid, 'blob');
  }

  /** Undefined if it is missing or damaged, which reading it tells. */
  size(oid: string): number | undefined {
    const size = this.#knownSizes.get(oid) ?? (this.#sizes ??= new ObjectSizes(this.gitdir)).of(oid);
    this.#knownSizes.set(oid, size);
    return size;
  }

  async commit(oid: string): Promise<StoredCommit> {
    const commit = this.#commits.get(oid) ?? parseCommit(oid, await this.#read(oid, 'commit'));
    this.#commits.set(oid, commit);
    return commit;
  }

  /** The commit that an id stands for, through any annotated tags. */
  async peel(oid: string): Promise<StoredCommit> {
    const { type, content } = await this.object(oid);
    if (type === 'commit') return parseCommit(oid, content);
    if (type === 'tag') return this.peel(content.toString('latin1', 'object '.length, 'object '.length + 40));
    throw new UsageError(`${oid} is a ${type}, not a commit`);
  }

  async entries(tree: string): Promise<readonly TreeEntry[]> {
    const entries = this.#trees.get(tree) ?? parseTree(tree, await this.#read(tree, 'tree'), this.#entries);
    this.#trees.set(tree, entries);
    return entries;
  }

  async files(tree: string, mostPaths: number = LIMITS.repositoryPaths): Promise<Map<string, TreeFile>> {
    const files = new Map<string, TreeFile>();
    let paths = 0;
    const visit = async (oid: string, prefix: string): Promise<void> => {
      for (const { name, type, oid: child } of await this.entries(oid)) {
        // A few small trees that name each other can unfold into billions of paths.
        if (++paths > mostPaths) throw new UsageError(`tree ${tree} holds more than ${mostPaths} paths`);
        if (prefix.length + name.length > LIMITS.pathCharacters)
          throw new UsageError(`tree ${tree} has a path of more than ${LIMITS.pathCharacters} characters`);
        if (type === 'directory') await visit(child, `${prefix}${name}/`);
        else files.set(prefix + name, { oid: child, type });
      }
    };
    await visit(tree, '');
    return files;
  }

  /** The ids that start with these digits. */
  async expand(digits: string): Promise<string[]> {
    try {
      return [await git.expandOid({ fs, gitdir: this.gitdir, oid: digits })];
    } catch (cause) {
      if (cause instanceof git.Errors.NotFoundError) return [];
      if (cause instanceof git.Errors.AmbiguousError) return [...new Set(cause.data.matches)];
      throw new DamagedCloneError(`a pack index cannot be read: ${messageOf(cause)}`, { cause });
    }
  }

  /** The commits at which history is cut off, in a shallow checkout. */
  async shallowCommits(): Promise<Set<string>> {
    const path = `${this.gitdir}/shallow`;
    return new Set(fs.existsSync(path) ? (await fs.promises.readFile(path, 'utf8')).split('\n') : []);
  }

  async #read(oid: string, expected: string): Promise<Buffer> {
    const { type, content } = await this.object(oid);
    if (type !== expected) throw new UsageError(`${oid} is a ${type}, not a ${expected}`);
    return content;
  }

  async object(oid: string): Promise<StoredObject> {
    const object = await this.#find(oid);
    if (!object) throw new DamagedCloneError(`object ${oid} is missing`);
    return object;
  }

  /** A repack may move the object while it is being read. */
  async #find(oid: string): Promise<StoredObject | undefined> {
    const generation = this.#generation;
    const finding = this.#findOnce(oid);
    const found = await finding.catch(() => undefined);
    return found ?? (generation === this.#generation ? finding : this.#find(oid));
  }

  #findOnce(oid: string): Promise<StoredObject | undefined> {
    return this.#limit(async () => {
      const packs = (this.#packs ??= {
        cache: {},
        bytesRead: 0,
        expiry: setTimeout(() => this.#dropPacks(), PACK_CACHE_IDLE_MS).unref(),
      });
      packs.expiry.refresh();
      const gitdirs = new Set([this.gitdir]);
      for (const gitdir of gitdirs) {
        try {
          // eslint-disable-next-line @typescript-eslint/no-deprecated -- the typed readers hide the bytes that the id covers
          const found = await git.readObject({ fs, gitdir, cache: packs.cache, oid, format: 'content' });
          const content = Buffer.from(found.object as Uint8Array);
          if (objectIdOf(found.type, content) !== oid) throw new Error('its content has another id');
          packs.bytesRead += content.length;
          if (packs.bytesRead > PACK_CACHE_BYTES) this.#dropPacks();
          return { type: found.type, content };
        } catch (cause) {
          if (!(cause instanceof git.Errors.NotFoundError))
            throw new DamagedCloneError(`object ${oid} cannot be read: ${reasonOf(cause)}`, { cause });
        }
        for (const alternate of alternatesOf(gitdir)) gitdirs.add(alternate);
      }
      return undefined;
    });
  }

  #dropPacks(): void {
    clearTimeout(this.#packs?.expiry);
    this.#packs = undefined;
    this.#sizes = undefined;
  }
}

/** The git directories whose objects a clone made with `--reference` or `--shared` borrows. */
function alternatesOf(gitdir: string): string[] {
  const objects = join(gitdir, 'objects');
  const file = join(objects, 'info', 'alternates');
  const lines = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n') : [];
  return lines.filter((line) => line && !line.startsWith('#')).map((line) => dirname(resolve(objects, line)));
}

function reasonOf(error: unknown): string {
  return error instanceof git.Errors.InternalError ? error.data.message : messageOf(error);
}
