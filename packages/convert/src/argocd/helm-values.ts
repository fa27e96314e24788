import {
  isError,
  isJsonObject,
  type Json,
  type JsonObject,
  listAt,
  readYaml,
  textAt,
  type ValuePath,
  valueAt,
} from '@tenantry/model';
import { merge } from '@tenantry/render';
import { unlessEmpty } from '../release-file.ts';
import { nameOf, normalized } from './definitions.ts';
import { matchesPath } from './globs.ts';
import { pathAt } from './own-repository.ts';
import { type AppSource, type ArgoContext, homeOf, scalarAt, withEnvironment } from './part.ts';
import { setValueOf, withSet } from './set-values.ts';

/** The `valuesFiles` and `values` of a source. `chart` is its directory, if it is in this repository. */
export async function valuesOf(context: ArgoContext, from: AppSource, chart: string | undefined): Promise<JsonObject> {
  const { source, findings } = context;
  const { origin, fields } = from;
  const [helm, at] = [fields.helm, [...from.at, 'helm']];
  const files = await valuesFilesOf(context, from, chart);

  let values = valueAt(helm, 'valuesObject');
  const text = isJsonObject(values) ? '' : (textAt(helm, 'values') ?? '');
  const { documents, diagnostics } = readYaml(text, { file: 'values', duplicateKeys: 'last-wins' });
  const error = diagnostics.find(isError);
  if (error) findings.edit(origin, [...at, 'values'], `the values cannot be read, and were left out: ${error.message}`);
  // Only as a file does a text keep its comments.
  if (!error && /(?:^|\s)#/.test(text) && documents.length > 0) {
    const wanted = `${homeOf(source, 'values')}/${normalized(nameOf(from.application))}`;
    files.push(`${source.addDirectory(wanted, () => ({ 'values.yaml': text }))}/values.yaml`);
  } else values ??= documents[0]?.value;

  let below: JsonObject = {};
  for (const file of files) {
    const layer = (await source.documents(file))[0]?.value;
    if (isJsonObject(layer)) below = merge(below, layer);
  }
  let own = isJsonObject(values) ? values : {};
  for (const { place, name, value } of await parametersOf(context, from, chart)) {
    const set = withSet(own, below, name, value);
    if (set) own = set;
    else findings.edit(origin, place, `"${name}" names no value, and was left out`);
  }
  return { valuesFiles: unlessEmpty(files), values: unlessEmpty(own) };
}

async function valuesFilesOf(context: ArgoContext, from: AppSource, chart: string | undefined): Promise<string[]> {
  const { source, findings } = context;
  const { helm } = from.fields;
  const named = listAt(helm, 'valueFiles').flatMap((entry, index) => {
    const [written, place] = [scalarAt(entry) ?? '', [...from.at, 'helm', 'valueFiles', index]];
    // The chart's own defaults change nothing if they come first.
    if (index === 0 && /^(?:\.\/)?values\.yaml$/.test(written)) return [];
    const path = fileAt(context, from, chart, written, place);
    return path === undefined ? [] : { path, place };
  });
  const files: string[] = [];
  for (const { path, place } of named) {
    const isGlob = /[*?[]/.test(path);
    const matches = isGlob
      ? source.filesIn('.').filter((file) => matchesPath(path, file))
      : [(await source.fileAt(path)) ?? []].flat();
    // A file that is also named by itself has its place there.
    files.push(
      ...matches.filter((file) => !isGlob || !(files.includes(file) || named.some((each) => each.path === file))),
    );
    if (isGlob) findings.note(from.origin, place, 'a pattern became the values files that it matches today');
    if (matches.length > 0) continue;
    if (valueAt(helm, 'ignoreMissingValueFiles') === true)
      findings.note(from.origin, place, 'a values file that does not exist was left out; name it when you add it');
    else findings.edit(from.origin, place, `the values file ${path} does not exist`);
  }
  return files;
}

/** In Helm's order: `--set`, `--set-string`, and then `--set-file`. */
async function parametersOf(
  context: ArgoContext,
  from: AppSource,
  chart: string | undefined,
): Promise<{ place: ValuePath; name: string; value: Json }[]> {
  const entriesOf = (key: string): { entry: Json; place: ValuePath; name: string }[] =>
    listAt(from.fields.helm, key).map((entry, index) => ({
      entry,
      place: [...from.at, 'helm', key, index],
      name: textAt(entry, 'name') ?? '',
    }));
  const isText = ({ entry }: { entry: Json }): boolean => valueAt(entry, 'forceString') === true;
  const parameters = entriesOf('parameters')
    .sort((left, right) => Number(isText(left)) - Number(isText(right)))
    .map((each) => ({
      ...each,
      value: setValueOf(withEnvironment(context, from, scalarAt(each.entry, 'value') ?? ''), isText(each)),
    }));
  for (const each of entriesOf('fileParameters')) {
    const file = fileAt(context, from, chart, textAt(each.entry, 'path') ?? '', each.place);
    if (file === undefined) continue;
    const value = await context.source.text(file);
    if (value === undefined) context.findings.edit(from.origin, each.place, `${file} does not exist, or is no text`);
    else parameters.push({ ...each, value });
    context.findings.note(from.origin, each.place, "a file's text became a value, so change it there from now on");
  }
  return parameters;
}

/** Undefined, with an edit, for a file that is not in this repository. */
function fileAt(
  context: ArgoContext,
  from: AppSource,
  chart: string | undefined,
  written: string,
  place: ValuePath,
): string | undefined {
  const [, ref, rest = ''] = /^\$([^/]+)\/(.*)/.exec(written) ?? [];
  const sources = listAt(from.application, 'spec', 'sources');
  const index = sources.findIndex((each) => ref !== undefined && textAt(each, 'ref') === ref);
  const path = withEnvironment(context, from, index < 0 ? written : rest);
  if (index < 0 && chart !== undefined && !path.includes('://')) return pathAt(chart, path);
  const url = textAt(sources[index], 'repoURL');
  if (url !== undefined && context.own.is(url, [pathAt('.', path)])) {
    context.own.use(
      from.origin,
      ['spec', 'sources', index, 'targetRevision'],
      url,
      scalarAt(sources[index], 'targetRevision'),
    );
    return pathAt('.', path);
  }
  const name = written.replace(/\/\/[^/]*@|\?.*/g, (secret) => (secret.startsWith('?') ? '' : '//'));
  context.findings.edit(
    from.origin,
    place,
    `${name} is not in this repository; copy it here, and add it to the Release`,
  );
  return undefined;
}
