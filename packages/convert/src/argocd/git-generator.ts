import { posix } from 'node:path';
import { isError, isJsonObject, type Json, type JsonObject, listAt, textAt, valueAt } from '@tenantry/model';
import type { Source } from '../source.ts';
import { normalized } from './definitions.ts';
import { matchesPath, matchesText } from './globs.ts';
import { SetRefusal } from './templates.ts';

/** The directories or files of this repository that a git generator names. */
export function pathsOf({ original }: Source, generator: Json): string[] {
  const files = [...original.files.keys()].sort();
  const isOfDirectories = listAt(generator, 'directories').length > 0;
  const items = listAt(generator, isOfDirectories ? 'directories' : 'files');
  const matches = (item: Json, path: string): boolean => {
    const pattern = textAt(item, 'path') ?? '';
    // Go knows no `**`, and git takes a directory for all that is in it.
    if (isOfDirectories) return matchesPath(pattern.replace(/\*+/g, '*'), path);
    return [pattern, `${pattern}/*`].some((each) => matchesText(each.replace(/^\.\//, ''), path));
  };
  return (isOfDirectories ? directoriesOf(files) : files).filter((path) => {
    const matching = items.filter((item) => matches(item, path));
    return matching.length > 0 && !matching.some((item) => valueAt(item, 'exclude') === true);
  });
}

export async function gitParameters(source: Source, generator: Json, isGo: boolean): Promise<JsonObject[]> {
  const prefix = textAt(generator, 'pathParamPrefix');
  const rows: JsonObject[] = [];
  for (const path of pathsOf(source, generator)) {
    const isFile = source.has(path);
    const own = pathParameters(isFile ? posix.dirname(path) : path, isFile ? posix.basename(path) : undefined, isGo);
    for (const content of isFile ? await contentsOf(source, path) : [{}])
      rows.push({ ...content, ...(prefix ? { [prefix]: own } : own) });
  }
  return rows;
}

function pathParameters(path: string, filename: string | undefined, isGo: boolean): JsonObject {
  const [basename, segments] = [posix.basename(path), path.split('/')];
  const names = {
    basename,
    basenameNormalized: normalized(basename),
    filename,
    filenameNormalized: filename && normalized(filename),
  };
  if (isGo) return { path: { path, ...names, segments } };
  const entries = [
    ...Object.entries(names).map(([key, name]) => [`path.${key}`, name] as const),
    ...segments.map((segment, index) => [`path[${index}]`, segment] as const),
  ];
  return { path, ...Object.fromEntries(entries) };
}

async function contentsOf(source: Source, file: string): Promise<JsonObject[]> {
  const { documents, diagnostics } = await source.yaml(file);
  const contents = [documents[0]?.value ?? {}].flat();
  if (diagnostics.some(isError) || !contents.every(isJsonObject))
    throw new SetRefusal(`${file} holds neither a map nor a list of maps`);
  return contents;
}

/** Argo CD does not look into dot-directories. */
function directoriesOf(files: readonly string[]): string[] {
  const all = files.flatMap((file) => file.split('/').map((_, index, steps) => steps.slice(0, index).join('/')));
  return [...new Set(all)].filter((path) => path !== '' && !/(?:^|\/)\./.test(path));
}
