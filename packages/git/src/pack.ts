import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { deflateSync, inflateSync } from 'node:zlib';
import git from 'isomorphic-git';
import { TooLargeError } from './errors.ts';
import type { StoredObject } from './object-format.ts';
import { entryAt } from './object-sizes.ts';

const HEADER_BYTES = 12;
const CHECKSUM_BYTES = 20;
const TYPES = ['commit', 'tree', 'blob', 'tag'];
/** How many times its limit a pack may unpack to. */
const UNPACKED_FACTOR = 8;

export function isWhole(pack: Buffer): boolean {
  return checksumOf([pack.subarray(0, -CHECKSUM_BYTES)]).equals(pack.subarray(-CHECKSUM_BYTES));
}

/** Gives the ids that its deltas name as their bases. What is larger than `maxBytes` is refused before it is unpacked. */
export async function scanPack(pack: Buffer, maxBytes = Infinity): Promise<Set<string>> {
  const bases = new Set<string>();
  let unpacked = 0;
  for (let start = HEADER_BYTES, count = 1; start < pack.length - CHECKSUM_BYTES; count++) {
    const { size, storedSize, base, data } = entryAt(pack.subarray(start));
    unpacked += Math.max(size, storedSize);
    if (Math.max(size, storedSize) > maxBytes || unpacked > UNPACKED_FACTOR * maxBytes) throw new TooLargeError();
    if (base) bases.add(base);
    // Only inflating an entry tells where it ends.
    const inflated: unknown = inflateSync(pack.subarray(start + data), { info: true, maxOutputLength: storedSize + 1 });
    start += data + (inflated as { engine: { bytesWritten: number } }).engine.bytesWritten;
    if (count % 256 === 0) await nextTurn();
  }
  return bases;
}

export function packEntry({ type, content }: StoredObject): Buffer {
  const header = [((TYPES.indexOf(type) + 1) << 4) | (content.length % 16)];
  for (let rest = Math.floor(content.length / 16); rest > 0; rest = Math.floor(rest / 128)) header.push(rest % 128);
  const continued = header.map((byte, index) => (index < header.length - 1 ? byte | 128 : byte));
  return Buffer.concat([Buffer.from(continued), deflateSync(content, { level: 1 })]);
}

/** Adds one pack to the clone: these entries, and then those of `rest`. */
export async function savePack(gitdir: string, entries: readonly Buffer[], rest?: Buffer): Promise<string | undefined> {
  const count = entries.length + (rest?.readUInt32BE(HEADER_BYTES - 4) ?? 0);
  if (count === 0) return undefined;
  const header = Buffer.from('PACK\0\0\0\x02\0\0\0\0');
  header.writeUInt32BE(count, HEADER_BYTES - 4);
  const parts = [header, ...entries, ...(rest ? [rest.subarray(HEADER_BYTES, -CHECKSUM_BYTES)] : [])];
  const checksum = checksumOf(parts);
  const name = `pack-${checksum.toString('hex')}`;
  return inScratch(gitdir, async (dir) => {
    await writeFile(join(dir, `${name}.pack`), Buffer.concat([...parts, checksum]));
    await git.indexPack({ fs, dir, gitdir, filepath: `${name}.pack` });
    await movePack(dir, name, gitdir);
    return name;
  });
}

/** Readers find a pack by its index, so the index appears last. */
export async function movePack(from: string, name: string, gitdir: string): Promise<void> {
  // Tells the system git that what these objects refer to may be missing. It would otherwise abort on that.
  await writeFile(join(gitdir, 'objects/pack', `${name}.promisor`), '');
  for (const file of [`${name}.pack`, `${name}.idx`])
    await rename(join(from, file), join(gitdir, 'objects/pack', file));
}

export const SCRATCH = 'incoming';

/** Each download has a directory of its own, so that none waits for another. */
export async function inScratch<T>(gitdir: string, work: (directory: string) => Promise<T>): Promise<T> {
  await mkdir(join(gitdir, SCRATCH), { recursive: true });
  const directory = await mkdtemp(join(gitdir, SCRATCH, 'pack-'));
  try {
    return await work(directory);
  } finally {
    await rm(directory, { recursive: true, force: true, maxRetries: 3 });
  }
}

function checksumOf(parts: readonly Buffer[]): Buffer {
  return parts.reduce((hash, part) => hash.update(part), createHash('sha1')).digest();
}
