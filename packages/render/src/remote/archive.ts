import { ArchiveReader, ArchiveRefusal } from '../chart/tar.ts';
import { FetchFault } from './fault.ts';

/** A packed chart. */
export interface Archive {
  content: Buffer;
  /** What the reference came to. */
  version: string;
}

/** The files by their path within the chart. Nothing is written to disk. */
export async function unpack(archive: Buffer): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>();
  try {
    for await (const { name, content } of new ArchiveReader().filesOf(archive)) {
      const steps = name.split('/').filter((step) => step !== '' && step !== '.');
      if (steps.length > 1) files.set(steps.slice(1).join('/'), content);
    }
  } catch (error) {
    throw error instanceof ArchiveRefusal
      ? invalid(error.message)
      : new FetchFault('the archive is not a whole .tgz file');
  }
  if (!files.has('Chart.yaml')) throw invalid('has no Chart.yaml in its top directory');
  return files;
}

function invalid(fault: string): FetchFault {
  return new FetchFault(`the archive ${fault}`, 'invalid-chart');
}
