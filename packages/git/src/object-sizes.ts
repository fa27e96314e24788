import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { constants, inflateSync } from 'node:zlib';
import { messageOf } from '@tenantry/model';
import { DamagedCloneError } from './errors.ts';
import { ID_BYTES } from './object-format.ts';

/** Enough for any header, and it inflates to a megabyte at most. */
const HEAD_BYTES = 1024;
const INDEX_HEADER_BYTES = 8;
const FANOUT_END = INDEX_HEADER_BYTES + 256 * 4;
const OFFSET_DELTA = 6;
const REFERENCE_DELTA = 7;

/** Tells the size of an object from its header. isomorphic-git can only inflate the whole of it. */
export class ObjectSizes {
  /** The content of each pack's index, by the path of the pack. */
  readonly #indexes = new Map<string, Buffer>();

  constructor(private readonly gitdir: string) {}

  /** Undefined if the object is missing or damaged. */
  of(oid: string): number | undefined {
    try {
      return this.#packed(oid) ?? (this.#findPacks() ? this.#packed(oid) : undefined) ?? this.#loose(oid);
    } catch {
      return undefined;
    }
  }

  has(oid: string): boolean {
    const id = Buffer.from(oid, 'hex');
    const isPacked = (): boolean => [...this.#indexes.values()].some((index) => offsetIn(index, id) !== undefined);
    try {
      return isPacked() || (this.#findPacks() && isPacked()) || existsSync(this.#loosePath(oid));
    } catch (cause) {
      if (!existsSync(join(this.gitdir, 'objects', 'pack'))) return false;
      throw new DamagedCloneError(`a pack index cannot be read: ${messageOf(cause)}`, { cause });
    }
  }

  #loosePath(oid: string): string {
    return join(this.gitdir, 'objects', oid.slice(0, 2), oid.slice(2));
  }

  #loose(oid: string): number | undefined {
    const head = inflateHead(readHead(this.#loosePath(oid), 0));
    const digits = /^\w+ (\d+)\0/.exec(head.toString('latin1', 0, 32))?.[1];
    return digits === undefined ? undefined : Number(digits);
  }

  #packed(oid: string): number | undefined {
    const id = Buffer.from(oid, 'hex');
    for (const [pack, index] of this.#indexes) {
      const offset = offsetIn(index, id);
      if (offset !== undefined) return entryAt(readHead(pack, offset)).size;
    }
    return undefined;
  }

  /** Whether there are new ones. */
  #findPacks(): boolean {
    const known = this.#indexes.size;
    const directory = join(this.gitdir, 'objects', 'pack');
    for (const name of readdirSync(directory).filter((each) => each.endsWith('.idx'))) {
      const pack = join(directory, name.replace(/idx$/, 'pack'));
      if (!this.#indexes.has(pack)) this.#indexes.set(pack, readFileSync(join(directory, name)));
    }
    return this.#indexes.size > known;
  }
}

/** An index of version 2 lists sorted ids, then checksums, then offsets, then the offsets beyond 2 GiB. */
function offsetIn(index: Buffer, id: Buffer): number | undefined {
  const count = index.readUInt32BE(FANOUT_END - 4);
  for (let [low, high] = [0, count]; low < high;) {
    const middle = (low + high) >>> 1;
    const start = FANOUT_END + middle * ID_BYTES;
    const order = id.compare(index, start, start + ID_BYTES);
    if (order < 0) high = middle;
    else if (order > 0) low = middle + 1;
    else {
      const offsets = FANOUT_END + count * (ID_BYTES + 4);
      const offset = index.readUInt32BE(offsets + middle * 4);
      return offset < 2 ** 31 ? offset : Number(index.readBigUInt64BE(offsets + count * 4 + (offset - 2 ** 31) * 8));
    }
  }
  return undefined;
}

/** The start of a pack's entry. `size` is the object's, and `storedSize` that of the deflated bytes at `data`. */
export function entryAt(bytes: Buffer): { size: number; storedSize: number; data: number; base?: string } {
  const type = (bytes.readUInt8(0) >> 4) & 7;
  const { value: storedSize, end } = numberAt(bytes, 0, 4);
  if (type !== OFFSET_DELTA && type !== REFERENCE_DELTA) return { size: storedSize, storedSize, data: end };
  const data = type === OFFSET_DELTA ? numberAt(bytes, end).end : end + ID_BYTES;
  // A delta opens with the size of its base, and then that of its result.
  const delta = inflateHead(bytes.subarray(data, HEAD_BYTES));
  const base = type === REFERENCE_DELTA ? bytes.toString('hex', end, data) : undefined;
  return { size: numberAt(delta, numberAt(delta, 0).end).value, storedSize, data, base };
}

/** Lowest bits first. The top bit of a byte says that another follows. */
function numberAt(bytes: Buffer, start: number, firstBits = 7): { value: number; end: number } {
  let [value, scale, end] = [bytes.readUInt8(start) % 2 ** firstBits, 2 ** firstBits, start + 1];
  for (; bytes.readUInt8(end - 1) >= 128; end++, scale *= 128) value += (bytes.readUInt8(end) % 128) * scale;
  return { value, end };
}

function readHead(path: string, offset: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const head = Buffer.allocUnsafe(HEAD_BYTES);
    return head.subarray(0, readSync(descriptor, head, 0, HEAD_BYTES, offset));
  } finally {
    closeSync(descriptor);
  }
}

function inflateHead(head: Buffer): Buffer {
  return inflateSync(head, { finishFlush: constants.Z_SYNC_FLUSH });
}
