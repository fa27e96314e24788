import { LIMITS, type TreeFile } from '@tenantry/model';
import type { ObjectReader } from '../object-reader.ts';
import type { Remote } from '../remote.ts';

/** What a merge reads. */
export interface TreeReader extends Pick<ObjectReader, 'entries' | 'files' | 'blob'> {
  /** Whether one of these files is too large to be compared line by line. */
  anyTooLarge(files: readonly TreeFile[]): Promise<boolean>;
}

/** The commits' directories must be in the clone. Their files are fetched if they are not. */
export function readerOf(remote: Remote, objects: ObjectReader, commits: readonly string[]): TreeReader {
  const blob = (oid: string): Promise<Uint8Array> => remote.blob(oid, commits);
  return {
    entries: (tree) => objects.entries(tree),
    files: (tree) => objects.files(tree),
    blob,
    async anyTooLarge(files) {
      for (const { oid } of files) if ((objects.size(oid) ?? (await blob(oid)).length) > LIMITS.fileBytes) return true;
      return false;
    },
  };
}
