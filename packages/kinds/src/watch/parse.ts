import { validate } from '@tenantry/catalog';
import {
  type Diagnostic,
  type Environment,
  errorAt,
  isError,
  isJsonObject,
  type Json,
  listAt,
  readYaml,
  textAt,
  valueAt,
  warningAt,
  type WatchSpec,
  type YamlDocument,
  type YamlFile,
} from '@tenantry/model';
import { hasReference, maskReferences, Substitution, unmaskReferences, withOperatorVariables } from './environment.ts';
import { normaliseKeys } from './keys.ts';
import { Entry, Identity, Name, specOf } from './schema.ts';

export interface WatchEntry {
  /** In the form of `groupKindOf`. */
  groupKind: string;
  name?: string;
  /** After substitution, so no message may quote it. */
  document: YamlDocument;
  written: Json;
  spec: WatchSpec | undefined;
  substituted: readonly string[];
  diagnostics: Diagnostic[];
}

export interface WatchesFile {
  entries: WatchEntry[];
  /** An error here means that some entry may be missing. */
  diagnostics: Diagnostic[];
}

export function parseWatches(text: string, file: string, env: Environment): WatchesFile {
  const read = (rewrite: Substitution['expand']): YamlFile =>
    readYaml(maskReferences(text), { file, duplicateKeys: 'last-wins', rewrite });
  const substitution = new Substitution(env);
  const { documents, diagnostics } = read((masked, at) => substitution.expand(masked, at));
  const [list, second] = documents;
  if (!list || diagnostics.some(isError)) return { entries: [], diagnostics };
  if (!Array.isArray(list.value)) {
    const message = 'watches.yaml must be a list; start each entry with "- ", or exclude the file in tenantry.yaml';
    return { entries: [], diagnostics: [errorAt(list.source, 'invalid-watch', message)] };
  }
  if (second)
    diagnostics.push(
      warningAt(second.source, 'unused-document', 'only the first document is read; remove the --- above'),
    );
  diagnostics.push(...substitution.warnings);

  const written = listAt(read(unmaskReferences).documents[0]?.value);
  const entries = list.value.flatMap((value, index) => {
    const entry: YamlDocument = {
      value,
      source: list.locate([index]),
      locate: (path) => list.locate([index, ...path]),
    };
    const found = readEntry(entry, written[index] ?? null, [...substitution.values], diagnostics);
    return found ? { ...found, spec: found.spec && withOperatorVariables(found.spec, env) } : [];
  });
  return { entries, diagnostics };
}

function readEntry(
  raw: YamlDocument,
  rawWritten: Json,
  substituted: string[],
  unclear: Diagnostic[],
): WatchEntry | undefined {
  if (!isJsonObject(raw.value)) {
    unclear.push(errorAt(raw.source, 'invalid-watch', 'an entry must be a map with group, version and kind'));
    return undefined;
  }
  const { entry: document, warnings } = normaliseKeys(raw, rawWritten);
  const written = normaliseKeys({ ...raw, value: rawWritten }, rawWritten).entry.value;
  const varying = ['group', 'kind', 'name'].find(
    (key) => valueAt(document.value, key) !== valueAt(written, key) || hasReference(textAt(written, key) ?? ''),
  );
  const identity = validate(Identity.extend(Name.shape), document, 'invalid-watch');
  if (varying !== undefined || !identity.value) {
    const message = `${varying ?? ''} must be written out, without variables, as it names the unit`;
    const errors = varying ? [errorAt(document.locate([varying]), 'invalid-watch', message)] : identity.diagnostics;
    unclear.push(...errors, ...warnings);
    return undefined;
  }
  const { group, kind, name } = identity.value;
  const { value, diagnostics } = validate(Entry, document, 'invalid-watch');
  if (value?.markUnsafe === false) {
    const message = `with markUnsafe off, whoever can write a ${kind} can run commands in Tenantry through Jinja in its spec; remove this line`;
    warnings.push(warningAt(document.locate(['markUnsafe']), 'mark-unsafe-off', message));
  }
  return {
    groupKind: group ? `${kind}.${group}` : kind,
    name,
    document,
    written,
    spec: value && specOf(value),
    substituted,
    diagnostics: [...diagnostics, ...warnings],
  };
}
