import { readdirSync, statSync } from 'node:fs';
import { chmod, mkdir, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { convert, formatList, formatSummary, LIST_FILE, needsEdits, type Tool } from '@tenantry/convert';
import { ignoredIn, isRemoteUrl, originOf, readDirectory } from '@tenantry/git';
import { shellWord, type Tree, UsageError } from '@tenantry/model';
import { oneLine } from '@tenantry/report';
import { ExitCode } from '../exit-code.ts';
import { writeNewFile } from './new-files.ts';

export interface ConvertOptions {
  path: string[];
  out: string;
}

export async function convertRepository(tool: Tool, source: string, { path, out }: ConvertOptions): Promise<number> {
  if (isRemoteUrl(source)) throw new UsageError('convert reads a directory; clone the repository first');
  const existing = statSync(out, { throwIfNoEntry: false });
  if (existing && !(existing.isDirectory() && readdirSync(out).every((name) => name === '.git')))
    throw new UsageError(`--out "${out}" is not an empty directory, so nothing was written; name a new one`);

  const tree = await withoutIgnored(await readDirectory(source), source);
  const conversion = await convert(tree, { tool, paths: path, origin: await originOf(source), env: process.env });
  await writeNewFile(join(out, LIST_FILE), formatList(conversion));
  await writeTree(out, conversion.tree);

  const next = `tenantry check ${shellWord(oneLine(out))}`;
  process.stdout.write(
    `${formatSummary(conversion)}The whole list is in ${oneLine(join(out, LIST_FILE))}. Next: ${next}\n`,
  );
  return needsEdits(conversion) ? ExitCode.problems : ExitCode.fine;
}

/** The other tool never saw these, and they may be keys or decrypted files that must not get into a new repository. */
async function withoutIgnored(tree: Tree, directory: string): Promise<Tree> {
  const ignored = await ignoredIn(directory);
  const isKept = (path: string): boolean =>
    !ignored.some((each) => (each.endsWith('/') ? path.startsWith(each) : path === each));
  return { ...tree, files: new Map([...tree.files].filter(([path]) => isKept(path))) };
}

async function writeTree(directory: string, tree: Tree): Promise<void> {
  // No file is written through a symlink, and a run that is cut short leaves no settings, so nothing to apply.
  const rank = (path: string): number =>
    basename(path) === 'tenantry.yaml' ? 2 : Number(tree.files.get(path)?.type === 'symlink');
  for (const [path, { type }] of [...tree.files].sort(([left], [right]) => rank(left) - rank(right))) {
    if (path === LIST_FILE) continue;
    const [file, content] = [join(directory, path), await tree.read(path)];
    if (type === 'symlink') {
      await mkdir(dirname(file), { recursive: true });
      await symlink(Buffer.from(content), file);
    } else {
      await writeNewFile(file, content);
      if (type === 'executable') await chmod(file, 0o755);
    }
  }
}
