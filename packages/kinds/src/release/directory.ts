import { posix } from 'node:path';
import { type Definition, describePlace, type FoundFile, type Layout, packagedIn, strictMap } from '@tenantry/catalog';
import { decodeText, type Diagnostic, describeLocation, errorAt, sizeError, textAt } from '@tenantry/model';
import * as z from 'zod';
import { directoryOf, placeOf, type SourceReading, type SourceRequest, validateSpec } from './source-reader.ts';
import { memberWithVars, substitutes } from './substitute/documents.ts';

export const DirectorySpec = strictMap({
  directory: z
    .string()
    .min(1, 'cannot be empty')
    .describe('A directory of plain manifests, relative to this file. Its subdirectories are read too.'),
});

/** A directory that a broken Release may be made from. */
export interface NamedDirectory {
  /** In the tree. It may still hold references to vars. */
  path: string;
  /** The file to fix. */
  namedIn: string;
}

/** Its first word, and the rest of the value. */
const DIRECTORY_KEY = /\bdirectory["']?\s*:\s*["']?([^\s"',}]+)(?=((?: +[^\s"',}#]+){0,8}))/g;

/** It gives the objects whatever else is wrong, so that they are not taken for removed. */
export async function readDirectoryRelease(request: SourceRequest): Promise<SourceReading> {
  const { definition, layout, discover } = request;
  const { diagnostics } = validateSpec(DirectorySpec, definition);
  const written = textAt(definition.manifest.object, 'spec', 'directory');
  if (!written) return { inputs: [], diagnostics };

  const refusal = (fault: string): Diagnostic =>
    errorAt(definition.locate(['spec', 'directory']), 'invalid-path', `"${written}" ${fault}`);
  const place = await placeOf(request, 'directory');
  const fault = place.type === 'directory' ? otherSourceIn(layout, place.path) : describePlace(place);
  if (place.type !== 'directory' || fault) return { inputs: [], diagnostics: [...diagnostics, refusal(fault ?? '')] };

  const { files, warnings } = await discover(place.path);
  const own = describeLocation(definition.manifest.source);
  const members = files
    .flatMap((file) => file.definitions)
    .filter(({ type, manifest }) => !type || describeLocation(manifest.source) !== own)
    .map((member) => (substitutes(definition) && !member.type ? memberWithVars(request.vars, member) : member));
  const errors = [...new Set([...files, ...members].flatMap((each) => each.errors))];
  if (members.length === 0 && errors.length === 0) errors.push(refusal('holds no manifests'));
  return {
    from: {
      type: 'directory',
      manifests: members.map(({ manifest }) => manifest),
      files: files.map(({ path }) => path),
    },
    members: members.filter(({ type }) => !type),
    inputs: members.map(({ digest }) => digest).sort(),
    diagnostics: [...diagnostics, ...errors, ...warnings, ...files.flatMap((file) => file.warnings)],
  };
}

function otherSourceIn(layout: Layout, directory: string): string | undefined {
  const packaged = packagedIn(layout, directory);
  return packaged && `is ${packaged.what}; write "${packaged.field}" in place of "directory"`;
}

/** A directory's file, with only what later rounds may still read: its definitions, and whether it is unreadable. */
export function withoutManifests(file: FoundFile): FoundFile {
  if (file.formatted) return file;
  return { ...file, definitions: file.definitions.filter(({ type }) => type), errors: [], warnings: [] };
}

export async function directoriesInUnreadable(
  files: readonly FoundFile[],
  { tree }: Layout,
): Promise<NamedDirectory[]> {
  const named: NamedDirectory[] = [];
  for (const { path, unreadable, pathsInOverrides = [] } of files) {
    named.push(...pathsInOverrides.map((each) => ({ path: each, namedIn: path })));
    if (!unreadable || !tree.files.has(path) || (await sizeError(tree, path))) continue;
    const bytes = await tree.read(path);
    // Its encoding may be the very reason that it is unreadable.
    const text = decodeText(bytes) ?? new TextDecoder().decode(bytes).replaceAll('\0', '');
    if (!text.includes('tenantry.dev')) continue;
    for (const [, word = '', rest = ''] of text.matchAll(DIRECTORY_KEY)) {
      for (const written of new Set([word, word + rest]))
        named.push({ path: posix.join(posix.dirname(path), written), namedIn: path });
    }
  }
  return named;
}

/** For a release whose directory was not found: a var in its path may be missing or wrong. */
export function directoriesByVars(definition: Definition): NamedDirectory[] {
  const written = textAt(definition.manifest.object, 'spec', 'directory');
  if (!written?.includes('${')) return [];
  const path = posix.join(directoryOf(definition, ['directory']), written);
  return [{ path, namedIn: definition.manifest.source.file }];
}

/** A reference could stand for anything, so only what comes before it counts. */
function mayHold({ path }: NamedDirectory, file: string): boolean {
  const [start = ''] = (path.endsWith('/') ? path : `${path}/`).split('${');
  return start === './' || `${file}/`.startsWith(start);
}

/** As plain manifests, a release's objects would lose their patches and go to the namespace `default`. */
export function heldIfWithin(file: FoundFile, directories: readonly NamedDirectory[]): FoundFile {
  const directory = directories.find((each) => mayHold(each, file.path));
  const [first] = file.definitions.filter(({ type }) => !type);
  if (!directory || !first) return file;
  const message = `this file may be a Release's, as ${directory.namedIn} names its directory; fix the errors there`;
  return { ...file, errors: [...file.errors, errorAt(first.manifest.source, 'unclear-owner', message)] };
}
