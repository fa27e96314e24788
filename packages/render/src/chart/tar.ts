import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip, gzipSync } from 'node:zlib';
import { inMebibytes, LIMITS, valueAt } from '@tenantry/model';

/** The message follows the words "the archive". */
export class ArchiveRefusal extends Error {
  override readonly name = 'ArchiveRefusal';
}

export interface ArchiveFile {
  name: string;
  content: Buffer;
}

export function isGzip(content: Buffer): boolean {
  return content[0] === 0x1f && content[1] === 0x8b;
}

/** Barely compressed, as Helm unpacks it at once. */
export async function packArchive(files: Iterable<ArchiveFile>): Promise<Buffer> {
  const { default: tar } = await import('tar-stream');
  const pack = tar.pack();
  for (const { name, content } of files) pack.entry({ name }, content);
  pack.finalize();
  return gzipSync(await buffer(pack), { level: 1 });
}

/** Reads the archives of one chart, which share its limits. Nothing is written to disk. */
export class ArchiveReader {
  #bytes = 0;
  #entries = 0;

  async *filesOf(archive: Buffer): AsyncGenerator<ArchiveFile> {
    const { default: tar } = await import('tar-stream');
    const entries = tar.extract();
    entries.end(await this.#inflate(archive));
    for await (const entry of entries) {
      const { name, type } = entry.header;
      const holds = `holds ${JSON.stringify(name.slice(0, 120))}`;
      if (++this.#entries > LIMITS.chartEntries)
        throw new ArchiveRefusal(`has more than ${LIMITS.chartEntries} entries`);
      if (/^\/|[\\\0]/.test(name) || name.split('/').includes('..')) {
        throw new ArchiveRefusal(`${holds}, which leads out of the chart`);
      }
      if (type === 'file') yield { name, content: await buffer(entry) };
      else if (type === 'directory') entry.resume();
      else throw new ArchiveRefusal(`${holds}, which is a link or a special file`);
    }
  }

  async #inflate(archive: Buffer): Promise<Buffer> {
    const maxOutputLength = Math.max(1, LIMITS.chartBytes - this.#bytes);
    const unpacked = await promisify(gunzip)(archive, { maxOutputLength, chunkSize: 2 ** 18 }).catch(
      (error: unknown) => {
        if (valueAt(error, 'code') !== 'ERR_BUFFER_TOO_LARGE') throw error;
        throw new ArchiveRefusal(`unpacks to more than ${inMebibytes(LIMITS.chartBytes)}`);
      },
    );
    this.#bytes += unpacked.length;
    return unpacked;
  }
}
