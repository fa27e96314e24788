import { createHash } from 'node:crypto';
import { existsSync, lstatSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { compareText, LIMITS, messageOf, type Tree, type TreeFile, UsageError } from '@tenantry/model';
import { LocalFile } from './local-file.ts';
import { decodeFileName } from './names.ts';

const SKIPPED = new Set(['.git', 'node_modules']);

/** The files of a directory as they stand, whether git knows them or not. */
export async function readDirectory(path: string): Promise<Tree> {
  const root = resolve(path);
  const files = new Map<string, LocalFile>();
  await collect(Buffer.from(root), '', files);
  let revision = await checkedOutCommit(root, files);
  return {
    get revision() {
      return (revision ??= `local-${digestOfFiles(files)}`);
    },
    files: new Map([...files].map(([name, file]) => [name, asTreeFile(file)])),
    size: (name) => Promise.resolve(files.get(name)?.stats.size ?? 0),
    async read(name) {
      const file = files.get(name);
      if (!file) throw new Error(`${name} is not a file of ${root}`);
      return file.read();
    },
  };
}

async function collect(directory: Buffer, prefix: string, files: Map<string, LocalFile>): Promise<void> {
  try {
    const names = (await readdir(directory, 'buffer')).map((bytes) => ({ bytes, name: decodeFileName(bytes) }));
    for (const { bytes, name } of names.sort((left, right) => compareText(left.name, right.name))) {
      if (SKIPPED.has(name)) continue;
      if (files.size >= LIMITS.repositoryPaths) {
        throw new UsageError(`the directory holds more than ${LIMITS.repositoryPaths} files`);
      }
      const path = Buffer.concat([directory, Buffer.from(sep), bytes]);
      const stats = lstatSync(path);
      if (stats.isDirectory()) await collect(path, `${prefix}${name}/`, files);
      else if (stats.isFile() || stats.isSymbolicLink()) files.set(prefix + name, new LocalFile(path, stats));
    }
  } catch (cause) {
    if (cause instanceof UsageError) throw cause;
    const problem = existsSync(directory) ? messageOf(cause) : 'it does not exist';
    throw new UsageError(`cannot read the directory ${directory.toString()}: ${problem}`, { cause });
  }
}

/** With `oid` as an own property, so that it survives a spread or a digest of the entry. */
function asTreeFile(file: LocalFile): TreeFile {
  return {
    type: file.type,
    get oid() {
      return file.oid;
    },
  };
}

async function checkedOutCommit(root: string, files: ReadonlyMap<string, LocalFile>): Promise<string | undefined> {
  if (!existsSync(join(root, '.git'))) return undefined;
  const { cleanHead } = await import('./checkout.ts');
  // The revision is only a label: a checkout that cannot be read, or has no commit yet, is a plain directory.
  return cleanHead(root, files, SKIPPED).catch(() => undefined);
}

function digestOfFiles(files: ReadonlyMap<string, LocalFile>): string {
  const hash = createHash('sha256');
  for (const [path, file] of files) hash.update(`${path}\0${file.type}\0${fingerprintOf(file)}\0`);
  return hash.digest('hex').slice(0, 12);
}

function fingerprintOf(file: LocalFile): string {
  const outline = `${file.stats.size} ${file.stats.mtimeMs}`;
  try {
    return file.isHuge ? outline : file.oid;
  } catch {
    // Whoever needs an unreadable file gets the error.
    return outline;
  }
}
