import {
  type AnsibleContent,
  type AnsibleEntry,
  digestOf,
  errorAt,
  inMebibytes,
  LIMITS,
  type SourceLocation,
} from '@tenantry/model';
import { needsOf } from './needs.ts';
import type { Outline } from './outline.ts';
import type { FileEntry } from './types.ts';

/** What a worker needs in order to run the entry. Undefined, with an error, if that is too much. */
export async function contentOf(
  outline: Outline,
  { entry, requirements }: { entry: AnsibleEntry; requirements?: string },
  at: SourceLocation,
): Promise<AnsibleContent | undefined> {
  const shipped = new Map(outline.used);
  for (const directory of outline.ownDirectories) {
    for (const [path, file] of await outline.files.under(directory)) shipped.set(path, file);
  }
  const excess = outline.external ? undefined : await excessOf(outline, shipped);
  if (excess) {
    const advice = 'give the playbook a directory of its own, and keep large files out of it';
    outline.add(errorAt(at, 'content-too-large', `this would send more than ${excess} to a worker; ${advice}`));
    return undefined;
  }
  // Moving a definition within its file changes nothing that runs.
  const identity = entry.type === 'inline' ? { ...entry, source: undefined } : entry;
  const used = Object.fromEntries([...outline.used].map(([path, { oid }]) => [path, oid]));
  return {
    entry,
    files: new Map([...shipped].map(([seen, { path }]) => [seen, path])),
    rolesPaths: outline.rolesPaths,
    ...(requirements !== undefined && { requirements }),
    ...(outline.release && { release: outline.release, needs: needsOf(outline) }),
    digest: digestOf([identity, requirements, used]),
  };
}

async function excessOf({ files, loader }: Outline, shipped: Map<string, FileEntry>): Promise<string | undefined> {
  if (shipped.size > LIMITS.playFiles) return `${LIMITS.playFiles} files`;
  let bytes = 0;
  for (const file of shipped.values()) {
    bytes += await loader.size(files, file);
    if (bytes > LIMITS.playBytes) return inMebibytes(LIMITS.playBytes);
  }
  return undefined;
}
