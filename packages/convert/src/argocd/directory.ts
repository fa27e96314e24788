import { posix } from 'node:path';
import { KUSTOMIZATIONS, relativePath } from '@tenantry/catalog';
import { isError, isJsonObject, type Json, objectDocumentsOf, textAt, valueAt } from '@tenantry/model';
import { removeDocuments } from '../remove.ts';
import type { Source } from '../source.ts';
import { type Found, isDefinition, nameOf, normalized } from './definitions.ts';
import { matchesText } from './globs.ts';
import { type AppSource, type ArgoContext, homeOf, type Reading } from './part.ts';

const MANIFEST = /\.(?:ya?ml|json)$/;
const SKIP_MARK = '+argocd:skip-file-rendering';

export async function readDirectory(
  context: ArgoContext,
  { origin, application, at, fields }: AppSource,
  directory: string,
): Promise<Reading> {
  const { source, findings } = context;
  const chosen = source.filesIn(directory).filter((file) => isChosen(relativePath(directory, file), fields.directory));
  if (chosen.some((file) => file.endsWith('.jsonnet')))
    findings.edit(origin, [...at, 'path'], 'Jsonnet is not run; commit what it gives as YAML, and convert again');

  const found: Found[] = [];
  const [read, files]: [string[], string[]] = [[], []];
  for (const file of chosen.filter((each) => MANIFEST.test(each))) {
    if ((await source.text(file))?.includes(SKIP_MARK)) continue;
    read.push(file);
    const own = await objectsIn(source, file);
    found.push(...own);
    if (!own.every(({ object }) => isDefinition(object))) files.push(file);
    const error = (await source.yaml(file)).diagnostics.find(isError);
    if (error) findings.edit(origin, error, `${error.message}; repair it, and convert again`);
  }
  const definitions = found.filter(({ object }) => isDefinition(object));
  const objects = found.filter((each) => !definitions.includes(each));
  if (objects.length === 0) return { parts: [], definitions };

  const others = source.filesIn(directory).filter((file) => MANIFEST.test(file.toLowerCase()) && !read.includes(file));
  const isAsItIs =
    directory !== '.' && others.length === 0 && !read.some((file) => isPassedOver(source, directory, file));
  const path = isAsItIs ? directory : await copyOf(source, directory, files, normalized(nameOf(application)));
  if (definitions.length > 0) context.later.push(() => removeDocuments(source, source.filesIn(path), isDefinition));
  const part = {
    suffix: posix.basename(directory),
    spec: { directory: path },
    objects: objects.map(({ object }) => object),
  };
  return { parts: [part], definitions };
}

export async function objectsIn(source: Source, file: string): Promise<Found[]> {
  return (await source.documents(file)).flatMap(objectDocumentsOf).flatMap((document) => {
    const object = document.value;
    return isJsonObject(object) && object.apiVersion && object.kind ? { object, document } : [];
  });
}

function isChosen(path: string, settings: Json | undefined): boolean {
  const [include, exclude] = [textAt(settings, 'include'), textAt(settings, 'exclude')];
  if (path.includes('/') && valueAt(settings, 'recurse') !== true) return false;
  return !(exclude && matchesText(exclude, path)) && (!include || matchesText(include, path));
}

/** A Release's `directory` does not look into dot-directories, charts and kustomizations, and Argo CD does. */
function isPassedOver(source: Source, directory: string, file: string): boolean {
  const parent = posix.dirname(file);
  if (['Chart.yaml', ...KUSTOMIZATIONS].some((name) => source.has(`${parent}/${name}`))) return true;
  return parent !== directory && (posix.basename(parent).startsWith('.') || isPassedOver(source, directory, parent));
}

/** A Release takes all of a directory, so a choice of its files gets one of its own. */
async function copyOf(source: Source, directory: string, files: readonly string[], name: string): Promise<string> {
  const texts: Record<string, string> = {};
  for (const file of files)
    texts[relativePath(directory, file).replace(/(^|\/)\./g, '$1_')] = (await source.text(file)) ?? '';
  return source.addDirectory(`${homeOf(source, 'manifests')}/${name}`, () => texts);
}
