import { readdirSync, statSync } from 'node:fs';
import { chmod, mkdir, symlink } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { convert, formatList, formatSummary, LIST_FILE, needsEdits, type Tool } from '@tenantry/convert';
import { isRemoteUrl, originOf, readDirectory } from '@tenantry/git';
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

  const tree = await readDirectory(source);
  const conversion = await convert(tree, { tool, paths: path, origin: await originOf(source), env: process.env });
  await writeNewFile(join(out, LIST_FILE), formatList(conversion));
  await writeTree(out, conversion.tree);

  const next = `tenantry check ${shellWord(oneLine(out))}`;
  process.stdout.write(
    `${formatSummary(conversion)}The whole list is in ${oneLine(join(out, LIST_FILE))}. Next: ${next}\n`,
  );
  return needsEdits(conversion) ? ExitCode.problems : ExitCode.fine;
}

async function writeTree(directory: string, tree: Tree): Promise<void> {
  // The settings come last, so that a run that is cut short leaves nothing that could be applied.
  const rank = (path: string): number => Number(basename(path) === 'tenantry.yaml');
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
