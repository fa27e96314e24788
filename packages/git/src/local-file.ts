import { closeSync, constants, fstatSync, openSync, readlinkSync, readSync, type Stats } from 'node:fs';
import { readFile, readlink } from 'node:fs/promises';
import { messageOf, type TreeFile, UsageError } from '@tenantry/model';
import { objectIdOf, startObjectHash } from './object-id.ts';

const HUGE_BYTES = 4 * 2 ** 20;
const CHUNK_BYTES = 2 ** 20;
const NO_FOLLOW = constants.O_RDONLY | constants.O_NOFOLLOW;

/** A file or symlink on disk, hashed only when its id is asked for. */
export class LocalFile implements TreeFile {
  readonly type: TreeFile['type'];
  readonly #path: Buffer;
  readonly #stats: Stats;
  #oid: string | undefined;

  constructor(path: Buffer, stats: Stats) {
    this.#path = path;
    this.#stats = stats;
    this.type = stats.isSymbolicLink() ? 'symlink' : stats.mode & 0o100 ? 'executable' : 'file';
  }

  get oid(): string {
    try {
      return (this.#oid ??= this.#hash());
    } catch (cause) {
      throw this.#unreadable(cause);
    }
  }

  get stats(): Stats {
    return this.#stats;
  }

  /** Too big to be read for the sake of a revision. */
  get isHuge(): boolean {
    return this.#stats.size > HUGE_BYTES;
  }

  async read(): Promise<Uint8Array> {
    try {
      const content =
        this.type === 'symlink'
          ? await readlink(this.#path, 'buffer')
          : await readFile(this.#path, { flag: NO_FOLLOW });
      // Digests are made of ids, so an id must stand for the content that was used.
      const oid = objectIdOf('blob', content);
      if ((this.#oid ??= oid) !== oid) throw new Error('it changed while it was in use; run the command again');
      return content;
    } catch (cause) {
      throw this.#unreadable(cause);
    }
  }

  #hash(): string {
    if (this.type === 'symlink') return objectIdOf('blob', readlinkSync(this.#path, 'buffer'));
    const descriptor = openSync(this.#path, NO_FOLLOW);
    try {
      const { size } = fstatSync(descriptor);
      const hash = startObjectHash('blob', size);
      const chunk = Buffer.allocUnsafe(Math.min(size, CHUNK_BYTES));
      for (let length; (length = readSync(descriptor, chunk)) > 0;) hash.update(chunk.subarray(0, length));
      return hash.digest('hex');
    } finally {
      closeSync(descriptor);
    }
  }

  #unreadable(cause: unknown): UsageError {
    return new UsageError(`cannot read ${this.#path.toString()}: ${messageOf(cause)}`, { cause });
  }
}
