import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UnreachableError, UsageError } from '@tenantry/model';
import pLimit from 'p-limit';
import { DamagedCloneError } from './errors.ts';
import { isObjectId } from './object-id.ts';
import { ObjectReader } from './object-reader.ts';

/** Each fetch adds a pack, each lookup tries every pack, and isomorphic-git cannot repack. */
export const MAX_PACKS = 50;

/** Holds the remote's address, and proves that the directory is ours to empty. */
const MARKER = 'tenantry-remote';
/** The objects of discarded clones. */
const RETIRED = 'retired';
/** A ref for each tip whose whole history is here. */
const HELD = 'refs/held';

/** The bare clone on disk: a cache that is thrown away when it is damaged or cluttered. */
export class Clone {
  readonly #gitdir: string;
  readonly #address: string;
  readonly #exclusive = pLimit(1);
  /** Deletes a discarded clone's objects once no Tree is left that could read them. */
  readonly #unused = new FinalizationRegistry<string>((path) => void remove(path).catch(() => undefined));
  #objects: ObjectReader;

  private constructor(gitdir: string, address: string) {
    this.#gitdir = gitdir;
    this.#address = address;
    this.#objects = new ObjectReader(gitdir);
  }

  static async open(gitdir: string, address: string): Promise<Clone> {
    const owner = await readFile(join(gitdir, MARKER), 'utf8').catch(() => undefined);
    const foreign = ['.git', 'HEAD', 'config', 'objects', 'refs', RETIRED].find((name) =>
      existsSync(join(gitdir, name)),
    );
    if (owner === undefined && foreign) {
      throw new UsageError(`${gitdir} holds "${foreign}", which Tenantry did not put there; use another directory`);
    }
    const clone = new Clone(gitdir, address);
    try {
      if (owner !== undefined && owner !== address) await clone.#discard();
      await remove(join(gitdir, RETIRED));
      await clone.#layOut();
    } catch (cause) {
      throw new UsageError(`cannot keep a clone in ${gitdir}: ${messageOf(cause)}`, { cause });
    }
    return clone;
  }

  get objects(): ObjectReader {
    return this.#objects;
  }

  /** Runs `work` alone. If it meets damage, it runs once more on an empty clone. */
  change<T>(work: () => Promise<T>): Promise<T> {
    return this.#exclusive(async () => {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof DamagedCloneError)) throw error;
      }
      await this.#discard();
      return work().catch((cause: unknown) => {
        if (!(cause instanceof DamagedCloneError)) throw cause;
        const advice = `check the remote with "git fsck", and the disk of ${this.#gitdir}`;
        throw new UnreachableError(`a new clone of ${this.#address} is damaged too: ${cause.message}; ${advice}`);
      });
    });
  }

  /** Gets ready for another pack, and gives the tips whose whole history is here. */
  async prepareDownload(): Promise<string[]> {
    await this.#layOut();
    const files = await readdir(join(this.#gitdir, 'objects/pack'));
    // What a killed download left behind counts as well.
    if (files.filter((name) => /\.pack$|^tmp_/.test(name)).length >= MAX_PACKS) await this.#discard();
    return (await readdir(join(this.#gitdir, HELD))).filter(isObjectId);
  }

  /** Notes that the whole history of `tip` is here, so that the next download need not bring it. */
  async hold(tip: string, supersedes?: string): Promise<void> {
    await writeFile(join(this.#gitdir, HELD, tip), `${tip}\n`).catch((cause: unknown) => {
      throw new DamagedCloneError(messageOf(cause), { cause });
    });
    if (supersedes) await remove(join(this.#gitdir, HELD, supersedes));
  }

  close(): Promise<void> {
    return this.#exclusive(async () => {
      this.#objects.release();
      await remove(join(this.#gitdir, RETIRED));
    });
  }

  async #layOut(): Promise<void> {
    await mkdir(this.#gitdir, { recursive: true, mode: 0o700 });
    await this.#ensureFile(MARKER, this.#address);
    await this.#ensureFile('HEAD', 'ref: refs/heads/unused\n');
    await this.#ensureFile('config', '[core]\n\trepositoryformatversion = 0\n\tbare = true\n');
    for (const path of ['objects/pack', HELD]) await mkdir(join(this.#gitdir, path), { recursive: true });
  }

  async #ensureFile(name: string, content: string): Promise<void> {
    const path = join(this.#gitdir, name);
    if ((await readFile(path, 'utf8').catch(() => undefined)) !== content) await writeFile(path, content);
  }

  /** Refs go first, so that a crash in between leaves none that promises a missing object. */
  async #discard(): Promise<void> {
    for (const name of ['refs', 'packed-refs']) await remove(join(this.#gitdir, name));
    await this.#layOut();
    await mkdir(join(this.#gitdir, RETIRED), { recursive: true });
    const retired = await mkdtemp(join(this.#gitdir, RETIRED, 'clone-'));
    await rename(join(this.#gitdir, 'objects'), join(retired, 'objects'));
    this.#objects.relocate(retired);
    this.#unused.register(this.#objects, retired);
    this.#objects = new ObjectReader(this.#gitdir);
    for (const name of ['shallow', 'shallow.lock']) await remove(join(this.#gitdir, name));
    await this.#layOut();
  }
}

function remove(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true });
}
