import { isUtf8 } from 'node:buffer';
import { UsageError } from '@tenantry/model';

/** The rules of `git check-ref-format`, and no leading `-` or `+`, which git would read as an option or as force. */
export function checkRefName(name: string): string {
  const forbidden = /^$|^@$|^[-+/]|[/.]$|\/\/|\.\.|@\{|(^|\/)\.|\.lock(\/|$)|[~^:?*[\\]|[^!-~\u0080-\uffff]/;
  if (forbidden.test(name)) throw new UsageError(`${JSON.stringify(name)} is not a valid branch, tag or commit`);
  return name;
}

export function branchRef(branch: string): string {
  return `refs/heads/${checkRefName(branch)}`;
}

/** A name that is not UTF-8 has its high bytes written as `%E9`, so that two such names stay apart. */
export function decodeFileName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes
    .toString('latin1')
    .replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** Trees get written to disk, so a name must not lead out of its directory or into a git directory. */
export function isSafeFileName(name: string): boolean {
  return !/^(\.{0,2}|\.git)$/i.test(name) && !name.includes('/') && !name.includes('\0');
}
