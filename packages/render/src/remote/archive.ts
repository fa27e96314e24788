import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { codeOf, FetchFault } from './fault.ts';

export const ARCHIVE_MEBIBYTES = 20;
/** Helm's own limit. */
const UNPACKED_MEBIBYTES = 100;
const MAX_ENTRIES = 20_000;

/** A packed chart. */
export interface Archive {
  content: Buffer;
  /** What the reference came to. */
  version: string;
}

/** The files by their path within the chart. Nothing is written to disk. */
export async function unpack(archive: Buffer): Promise<Map<string, Buffer>> {
  const files = await readEntries(archive).catch((error: unknown) => {
    if (error instanceof FetchFault) throw error;
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw invalid(`unpacks to more than ${UNPACKED_MEBIBYTES} MiB`);
    throw new FetchFault('the archive is not a whole .tgz file');
  });
  if (!files.has('Chart.yaml')) throw invalid('has no Chart.yaml in its top directory');
  return files;
}

async function readEntries(archive: Buffer): Promise<Map<string, Buffer>> {
  const { default: tar } = await import('tar-stream');
  const unpacked = await promisify(gunzip)(archive, { maxOutputLength: UNPACKED_MEBIBYTES * 2 ** 20 });
  const files = new Map<string, Buffer>();
  let entries = 0;
  for await (const entry of Readable.from([unpacked]).pipe(tar.extract())) {
    const { name, type } = entry.header;
    const quoted = JSON.stringify(name.slice(0, 120));
    const steps = name.split('/').filter((step) => step !== '' && step !== '.');
    if (++entries > MAX_ENTRIES) throw invalid(`has more than ${MAX_ENTRIES} entries`);
    if (/^\/|[\\\0]/.test(name) || steps.includes('..')) throw invalid(`holds ${quoted}, which leads out of the chart`);
    if (type !== 'file' && type !== 'directory') throw invalid(`holds ${quoted}, which is a link or a special file`);
    if (type === 'file' && steps.length > 1) files.set(steps.slice(1).join('/'), await buffer(entry));
    else entry.resume();
  }
  return files;
}

function invalid(fault: string): FetchFault {
  return new FetchFault(`the archive ${fault}`, 'invalid-chart');
}
