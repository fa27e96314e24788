import { posix } from 'node:path';
import { describePlace, type FoundFile, isWithin, type Layout, packagedIn, strictMap } from '@tenantry/catalog';
import { decodeText, type Diagnostic, describeLocation, errorAt, sizeError, textAt } from '@tenantry/model';
import * as z from 'zod';
import { placeOf, type SourceReading, type SourceRequest, validateSpec } from './source-reader.ts';
import { memberWithVars, substitutes } from './substitute/documents.ts';

export const DirectorySpec = strictMap({
  directory: z
    .string()
    .min(1, 'cannot be empty')
    .describe('A directory of plain manifests, relative to this file. Its subdirectories are read too.'),
});

/** A directory that a broken Release may be made from. */
export interface NamedDirectory {
  path: string;
  /** The file to fix. */
  namedIn: string;
}

const DIRECTORY_KEY = /\bdirectory["']?\s*:\s*["']?([^\s"',}]+)/g;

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
  for (const { path, unreadable } of files) {
    if (!unreadable || !tree.files.has(path) || (await sizeError(tree, path))) continue;
    const text = decodeText(await tree.read(path)) ?? '';
    if (!text.includes('tenantry.dev')) continue;
    for (const [, written = ''] of text.matchAll(DIRECTORY_KEY))
      named.push({ path: posix.join(posix.dirname(path), written).replace(/\/$/, ''), namedIn: path });
  }
  return named;
}

/** As plain manifests, a release's objects would lose their patches and go to the namespace `default`. */
export function heldIfWithin(file: FoundFile, directories: readonly NamedDirectory[]): FoundFile {
  const directory = directories.find(({ path }) => isWithin(file.path, path));
  const [first] = file.definitions.filter(({ type }) => !type);
  if (!directory || !first) return file;
  const message = `this file may be a Release's, as ${directory.namedIn} names its directory; fix the errors there`;
  return { ...file, errors: [...file.errors, errorAt(first.manifest.source, 'unclear-owner', message)] };
}
