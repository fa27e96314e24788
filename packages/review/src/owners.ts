import { posix } from 'node:path';
import type { Diagnostic, Tree } from '@tenantry/model';
import { OwnersDocument, type OwnersFile } from './owners-file.ts';

const ALIASES_FILE = 'OWNERS_ALIASES';

export interface Ownership {
  /** Of the nearest OWNERS file. The root is `.`. */
  directory: string;
  /** No OWNERS file covers the path, so anyone with write access may approve. */
  anyWriter: boolean;
  /** In lower case, the nearest first. */
  approvers: string[];
  /** A broken file, which keeps its own names and those above it from counting; a team's, only the team's. */
  error?: Diagnostic;
}

export interface Owners {
  of(path: string): Ownership;
  diagnostics: readonly Diagnostic[];
}

type Directories = ReadonlyMap<string, OwnersFile & { error: Diagnostic | undefined }>;

/** `teamRoots` hold the teams' directories, whose files cannot shut out the approvers above. */
export async function readOwners(tree: Tree, teamRoots: readonly string[] = []): Promise<Owners> {
  const aliasDocument = tree.files.has(ALIASES_FILE) ? await OwnersDocument.read(tree, ALIASES_FILE) : undefined;
  const aliases = aliasDocument?.aliases() ?? new Map<string, string[]>();
  const diagnostics = [...(aliasDocument?.errors ?? [])];
  const directories = new Map<string, OwnersFile & { error: Diagnostic | undefined }>();
  for (const file of tree.files.keys()) {
    if (posix.basename(file) !== 'OWNERS') continue;
    const document = await OwnersDocument.read(tree, file);
    const owners = document.owners();
    diagnostics.push(...document.errors);
    // Without the aliases, a team's name would pass for the login of whoever has registered it.
    directories.set(posix.dirname(file), { ...owners, error: document.errors[0] ?? aliasDocument?.errors[0] });
  }
  return { diagnostics, of: (path) => ownershipOf(path, directories, aliases, teamRoots) };
}

function ownershipOf(
  path: string,
  directories: Directories,
  aliases: ReadonlyMap<string, string[]>,
  teamRoots: readonly string[],
): Ownership {
  const result: Ownership = { directory: '.', anyWriter: true, approvers: [] };
  const expand = (names: string[]): string[] => names.flatMap((name) => aliases.get(name) ?? name);
  const parts = path.split('/');
  let isCutOff = false;
  for (let depth = parts.length - 1; depth >= 0; depth--) {
    const directory = parts.slice(0, depth).join('/') || '.';
    const file = directories.get(directory);
    const isOfTeam = teamRoots.some((root) => directory.startsWith(`${root}/`));
    if (!file || (isCutOff && isOfTeam)) continue;
    if (result.anyWriter) result.directory = directory;
    result.anyWriter = false;
    if (file.error) result.error ??= file.error;
    for (const { filter, approvers } of file.error ? [] : file.rules) {
      if (filter && !filter.test(parts.slice(depth).join('/'))) continue;
      result.approvers = [...new Set([...result.approvers, ...expand(approvers)])];
    }
    isCutOff = file.error !== undefined || file.noParentOwners;
    if (isCutOff && !isOfTeam) break;
  }
  return result;
}
