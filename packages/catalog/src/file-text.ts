import { decodeText, type Diagnostic, errorAt } from '@tenantry/model';
import { startOf } from './layout.ts';

const MAX_MEBIBYTES = 16;
const CONFLICT_MARKER = /^(?:<{7}|>{7})(?: |$)/m;

/** A file's text, or why its real content cannot be had. */
export function textOf(bytes: Uint8Array, file: string): string | Diagnostic {
  if (bytes.length > MAX_MEBIBYTES * 2 ** 20) {
    const message = `the file is larger than ${MAX_MEBIBYTES} MiB; split it, or exclude it in tenantry.yaml`;
    return errorAt(startOf(file), 'file-too-large', message);
  }
  const text = decodeText(bytes);
  if (text === undefined) {
    return errorAt(startOf(file), 'not-text', 'the file is not text; save it as UTF-8, or exclude it in tenantry.yaml');
  }
  if (text.startsWith('version https://git-lfs.github.com/spec/')) {
    return errorAt(
      startOf(file),
      'lfs-pointer',
      'this is a git LFS pointer, which is not followed; commit the content',
    );
  }
  const conflict = text.search(CONFLICT_MARKER);
  if (conflict < 0) return text;
  const line = text.slice(0, conflict).split('\n').length;
  return errorAt({ file, line, column: 1 }, 'merge-conflict', 'a merge conflict is not resolved; remove its markers');
}
