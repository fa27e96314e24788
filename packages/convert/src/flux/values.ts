import { posix } from 'node:path';
import { KUSTOMIZATIONS } from '@tenantry/catalog';
import {
  isJsonObject,
  isSecret,
  type Json,
  type JsonObject,
  listAt,
  readYaml,
  sameJson,
  stringifyJson,
  textAt,
  valueAt,
} from '@tenantry/model';
import { holdsStandIn, withStandIns } from '../ciphertext.ts';
import type { Context } from '../model.ts';
import { type Applied, type Definition, keyAt, namespaceOf, specAt } from './objects.ts';
import { gives, type Vars } from './vars.ts';
import type { Walk } from './walk.ts';

const HASH = /-[a-z\d]{10}$/;
/** What `helm --set` takes for something other than this text. */
const NOT_TEXT = /^(?:true|false|null|0|-?[1-9]\d*|["'{].*)$|[,\\]/is;

export interface Values {
  values: Json | undefined;
  valuesFiles: string[];
  valuesFrom: JsonObject[];
  /** For each of `valuesFiles`, the object that was made of it, and the key. */
  generated: { holder: Applied; key: string }[];
}

export async function valuesOf(context: Context, walk: Walk, release: Definition, namespace: string): Promise<Values> {
  const { findings } = context;
  const { origin } = release;
  const result: Values = { values: specAt(release, 'values'), valuesFiles: [], valuesFrom: [], generated: [] };
  for (const [index, reference] of listAt(specAt(release, 'valuesFrom')).entries()) {
    const at = ['spec', 'valuesFrom', index];
    const [key, targetPath] = [textAt(reference, 'valuesKey'), textAt(reference, 'targetPath')];
    const holder = walk.objects.get(keyAt(release, reference));
    // Files lie under valuesFrom, so only those at the head of the list keep their order.
    const file =
      holder && !targetPath && result.valuesFrom.length === 0
        ? await fileOf(context, walk, holder, key ?? 'values.yaml')
        : undefined;
    if (holder && file) {
      result.valuesFiles.push(file);
      result.generated.push({ holder, key: key ?? 'values.yaml' });
      continue;
    }
    const optional = valueAt(reference, 'optional') === true || undefined;
    result.valuesFrom.push({
      kind: textAt(reference, 'kind'),
      name: textAt(reference, 'name'),
      key,
      targetPath,
      optional,
    });
    if (namespace !== namespaceOf(release))
      findings.edit(origin, at, `values are read in the release's namespace; move this object to ${namespace}`);
    if (!targetPath) continue;

    // In Flux a targetPath wins over the values.
    const rest = without(
      result.values,
      targetPath.split(/(?<!\\)\./).map((step) => step.replaceAll('\\.', '.')),
    );
    if (optional && !sameJson(rest, result.values))
      findings.edit(
        origin,
        at,
        'values would win over this optional entry; put their value at its targetPath into a file of valuesFiles',
      );
    else result.values = rest;
    if (valueAt(reference, 'literal') === true) continue;
    const text = holder?.object.kind === 'ConfigMap' ? textAt(holder.object, 'data', key ?? 'values.yaml') : undefined;
    const message =
      'the value at a targetPath is always text here, while Flux reads numbers, booleans, lists and quotes in it';
    if (text === undefined) findings.note(origin, at, message);
    else if (NOT_TEXT.test(text)) findings.edit(origin, at, `${message}; put it under values`);
  }

  const named = stringifyJson([result.values, result.valuesFrom]);
  for (const { object, isGenerated } of release.parent?.objects ?? []) {
    const { name } = object.metadata;
    if (isGenerated && HASH.test(name) && named.includes(name))
      findings.edit(
        origin,
        [],
        `kustomize gives ${name} a new name with each change, which a Release does not follow; set disableNameSuffixHash, and drop the hash here`,
      );
  }
  if (holdsStandIn(release.object)) {
    findings.edit(
      origin,
      [],
      'its encrypted values were left out; put its values into an encrypted file of valuesFiles',
    );
    result.values = undefined;
  }
  return result;
}

/** In a Release with `substitute: true`: the files whose values Tenantry's vars make other than Flux's did. */
export async function filesChangedByVars(
  { source }: Context,
  files: readonly string[],
  { valuesFiles, generated }: Values,
  vars: Vars,
): Promise<string[]> {
  const changed: string[] = [];
  for (const file of files) {
    const written = (await source.documents(file)).map(({ value }) => value);
    const made = generated[valuesFiles.indexOf(file)];
    const text = made?.holder.object.kind === 'ConfigMap' ? textAt(made.holder.object, 'data', made.key) : undefined;
    const wanted =
      text === undefined
        ? written
        : readYaml(text, { file, duplicateKeys: 'last-wins' }).documents.map(({ value }) => value);
    if (!written.every((value, index) => gives(value, wanted[index], vars))) changed.push(file);
  }
  return changed;
}

/**
 * The file that a generator makes this key of, as a person would name it in `valuesFiles`. An overlay or a patch may
 * have replaced a base's, so it must be the only one that has the key's content.
 */
async function fileOf({ source }: Context, walk: Walk, holder: Applied, key: string): Promise<string | undefined> {
  const { written, isGenerated } = holder;
  if (!isGenerated) return undefined;
  const names = [written.metadata.name, written.metadata.name.replace(HASH, '')];
  const content = Buffer.from(textAt(written, 'data', key) ?? '', isSecret(written) ? 'base64' : 'utf8');
  const read = walk.syncs.find(({ objects }) => objects.includes(holder))?.files ?? [];
  const found = new Set<string>();
  for (const kustomization of read.filter((file) => KUSTOMIZATIONS.includes(posix.basename(file)))) {
    const [document] = await source.documents(kustomization);
    const entries = listAt(document?.value, isSecret(written) ? 'secretGenerator' : 'configMapGenerator')
      .filter((generator) => names.includes(textAt(generator, 'name') ?? ''))
      .flatMap((generator) => listAt(generator, 'files'));
    for (const entry of entries) {
      const [first = '', second] = (textAt(entry) ?? '').split('=');
      if ((second === undefined ? posix.basename(first) : first) !== key) continue;
      const file = await source.fileAt(posix.join(posix.dirname(kustomization), second ?? first));
      if (file !== undefined && content.equals(await withStandIns(source.layout.tree).read(file))) found.add(file);
    }
  }
  return found.size === 1 ? [...found][0] : undefined;
}

function without(values: Json | undefined, [step = '', ...rest]: readonly string[]): Json | undefined {
  if (!isJsonObject(values) || !Object.hasOwn(values, step)) return values;
  return { ...values, [step]: rest.length > 0 ? without(values[step], rest) : undefined };
}
