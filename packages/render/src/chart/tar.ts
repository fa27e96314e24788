import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { inMebibytes, LIMITS, valueAt } from '@tenantry/model';

/** The message follows the words "the archive". */
export class ArchiveRefusal extends Error {
  override readonly name = 'ArchiveRefusal';
}

/** Reads the archives of one chart, which share its limits. Nothing is written to disk. */
export class ArchiveReader {
  #bytes = 0;
  #entries = 0;

  async *filesOf(archive: Buffer): AsyncGenerator<{ name: string; content: Buffer }> {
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
