import { createHash } from 'node:crypto';
import { existsSync, lstatSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { messageOf, type Tree, type TreeFile, UsageError } from '@tenantry/model';
import { LocalFile } from './local-file.ts';

const SKIPPED = new Set(['.git', 'node_modules']);

/** The files of a directory as they stand, whether git knows them or not. */
export async function readDirectory(path: string): Promise<Tree> {
  const root = resolve(path);
  const files = new Map<string, LocalFile>();
  await collect(root, '', files);
  let revision = await checkedOutCommit(root, files);
  return {
    get revision() {
      return (revision ??= `local-${digestOfFiles(files)}`);
    },
    files: new Map([...files].map(([name, file]) => [name, asTreeFile(file)])),
    async read(name) {
      const file = files.get(name);
      if (!file) throw new Error(`${name} is not a file of ${root}`);
      return file.read();
    },
  };
}

async function collect(directory: string, prefix: string, files: Map<string, LocalFile>): Promise<void> {
  try {
    for (const name of (await readdir(directory)).sort()) {
      if (SKIPPED.has(name)) continue;
      const path = join(directory, name);
      const stats = lstatSync(path);
      if (stats.isDirectory()) await collect(path, `${prefix}${name}/`, files);
      else if (stats.isFile() || stats.isSymbolicLink()) files.set(prefix + name, new LocalFile(path, stats));
    }
  } catch (cause) {
    if (cause instanceof UsageError) throw cause;
    const problem = existsSync(directory) ? messageOf(cause) : 'it does not exist';
    throw new UsageError(`cannot read the directory ${directory}: ${problem}`, { cause });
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
