import { posix } from 'node:path';
import { mayReadEnvironment } from './environment.ts';
import type { Outline, Scope } from './outline.ts';
import { fromRoot, resolve, withKnownDirectories } from './paths.ts';

/** Where the Operator SDK's image has the project. */
const IMAGE_HOME = '/opt/ansible/';

/** A name as a task writes it, with the directories filled in that are known before a run. */
export async function nameIn({ outline, playbookDirectory, role }: Scope, written: string): Promise<string> {
  const path = await fromImage(outline, written);
  return path === undefined ? withKnownDirectories(written, playbookDirectory, role) : fromRoot(path);
}

/** What the repository has for a path of the image, from the repository's root. Notes that the run needs its link. */
async function fromImage(outline: Outline, name: string): Promise<string | undefined> {
  const { imageHome } = outline;
  const [rest, first] = /^(\w[\w.-]*)(?:\/.*)?$/s.exec(name.slice(IMAGE_HOME.length)) ?? [];
  if (imageHome === undefined || !name.startsWith(IMAGE_HOME) || !first) return undefined;
  const linked = await outline.find([posix.join(imageHome, first)]);
  if (linked === undefined) return undefined;
  outline.home.add(linked);
  return `${imageHome}/${rest}`;
}

/** It goes by the text, as such a path is often a loop's item, a variable, or in a role whose name is computed. */
export async function useFilesOfImage(outline: Outline): Promise<void> {
  const { imageHome, used, owned, loader, files } = outline;
  if (imageHome === undefined) return;
  for (const file of used.values()) {
    if (!owned.has(file.path) || !mayReadEnvironment(file.path)) continue;
    for (const name of await loader.imagePaths(files, file)) {
      const path = await fromImage(outline, posix.normalize(name));
      // It may be the start of a computed name.
      const found = path && (await outline.find([resolve(path), resolve(path, '..')]));
      if (found) await outline.mayUse(found);
    }
  }
}
