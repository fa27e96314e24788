import { posix } from 'node:path';
import {
  type Diagnostic,
  digestOf,
  type Environment,
  errorAt,
  firstProblems,
  holdsCiphertext,
  isError,
  LIMITS,
  type Manifest,
  manifestsOf,
  objectDocumentsOf,
  suggestBuiltinKind,
  textOf,
  type UnreadableFile,
  valueAt,
  warningAt,
  type YamlDocument,
} from '@tenantry/model';
import type { YamlParser } from '@tenantry/parser';
import { configMapErrors } from './config-map.ts';
import { hiddenIdentityError, withEncryptionChecked } from './encrypted.ts';
import { ansibleFieldsOf, type Role, roleOf } from './kinds.ts';
import { definitionErrors } from './tenant-schema.ts';
import { parseWatches, type WatchEntry } from './watch/parse.ts';

export interface Definition {
  role: Role;
  manifest: Manifest;
  locate: YamlDocument['locate'];
  digest: string;
  errors: readonly Diagnostic[];
}

/** All that can be told from one file alone. */
export interface ParsedFile {
  definitions: Definition[];
  /** Of the file's directory, as they belong to no definition. */
  errors: Diagnostic[];
  warnings: Diagnostic[];
  unreadable?: UnreadableFile;
  watches?: WatchEntry[];
  /** The errors that hold even if the file turns out to be Ansible's. */
  damage?: Diagnostic[];
  /** Kept when it defines a play, or is unreadable and may define a play, watch or release. */
  text?: string;
}

const WATCHES_FILE = /^watches\.ya?ml$/i;
const KIND_THAT_USES_FILES = /\bkind["']?\s*:\s*["']?(?:Play|Release)\b/;
const IF_FOREIGN = 'if it holds no manifests, exclude it in tenantry.yaml';
const JINJA = /\{[{%#]/;
const TYPE_KEY = /(?:^|[{,]\s*)["']?(?:apiVersion|kind)["']?\s*:/m;
/** Escapes can spell a name that the text does not show. */
const ESCAPE = /\\[xuU\r\n]/;

export async function parseFile(
  bytes: Uint8Array,
  file: string,
  env: Environment,
  parser: YamlParser,
): Promise<ParsedFile> {
  const text = textOf(bytes, file);
  if (typeof text !== 'string') return fileWithoutText(text);
  const options = { file, duplicateKeys: 'last-wins', ansibleFields: ansibleFieldsOf } as const;
  const { documents, diagnostics, embedded } = await parser.read(text, options);
  const objects = documents.flatMap(objectDocumentsOf);
  const hasManifests = objects.some(({ value }) => valueAt(value, 'apiVersion') !== undefined);
  if (WATCHES_FILE.test(posix.basename(file)) && !hasManifests) return parseWatchesFile(text, file, env);

  const parsed: ParsedFile = { definitions: [], errors: [], warnings: [] };
  // Other tools' files follow other rules. All we ask of them is that we can tell they are not manifests.
  const isForeign = objects.length === 0 && !(diagnostics.some(isError) && TYPE_KEY.test(text));
  if (isForeign && !diagnostics.some(hidesContent)) return parsed;

  if (isForeign && isOtherToolsJson(text, file)) return parsed;

  const isEncrypted = holdsCiphertext(text);
  const hidden = isEncrypted ? hiddenIdentityError(objects) : undefined;
  if (hidden) return unreadableFile(hidden);

  const unclear: Diagnostic[] = [];
  for (const diagnostic of diagnostics) {
    if (isForeign && !hidesContent(diagnostic)) continue;
    if (isForeign) unclear.push(withAdvice(diagnostic, IF_FOREIGN));
    else if (diagnostic.code === 'duplicate-key') unclear.push(asDuplicateError(diagnostic));
    else (isError(diagnostic) ? unclear : parsed.warnings).push(diagnostic);
  }
  for (const document of objects) addObject(document, parsed, unclear);
  if (isEncrypted) parsed.definitions = parsed.definitions.map((each) => withEncryptionChecked(each, documents));
  for (const problem of embedded) addEmbedded(problem, parsed);
  if (parsed.definitions.some(({ role }) => role === 'play' || role === 'ansibleee')) parsed.text = text;
  if (objects.length > 0) parsed.warnings.push(...documents.flatMap(strayPartWarnings));
  [parsed.errors, parsed.warnings] = [firstProblems(parsed.errors), firstProblems(parsed.warnings)];
  if (unclear.length === 0) return parsed;

  const isPlainManifest = TYPE_KEY.test(text) && !JINJA.test(text);
  return {
    ...parsed,
    // The damage may be a lost part of any definition in the file.
    definitions: parsed.definitions.map((each) => ({ ...each, errors: [...unclear.slice(0, 1), ...each.errors] })),
    errors: firstProblems([...unclear, ...parsed.errors]),
    unreadable: { file, mayMention: searcherOf(text) },
    text: KIND_THAT_USES_FILES.test(text) ? text : parsed.text,
    damage: isPlainManifest ? firstProblems(diagnostics.filter(({ code }) => code === 'yaml-syntax')) : [],
  };
}

export function fileWithoutText(error: Diagnostic): ParsedFile {
  if (['merge-conflict', 'lfs-pointer'].includes(error.code)) return { ...unreadableFile(error), damage: [error] };
  return unreadableFile(withAdvice(error, IF_FOREIGN));
}

function parseWatchesFile(text: string, file: string, env: Environment): ParsedFile {
  const { entries, diagnostics } = parseWatches(text, file, env);
  const errors = firstProblems(diagnostics.filter(isError));
  return {
    definitions: [],
    watches: entries,
    text: errors.length > 0 ? text : undefined,
    errors,
    warnings: diagnostics.filter((diagnostic) => !isError(diagnostic)),
    unreadable: errors.length > 0 ? { file, mayMention: searcherOf(text) } : undefined,
  };
}

function hidesContent({ code }: Diagnostic): boolean {
  return code === 'yaml-syntax' || code === 'yaml-limit';
}

/** An error in a play's Ansible fields is that play's alone. */
function addEmbedded(problem: Diagnostic, parsed: ParsedFile): void {
  const owner = parsed.definitions.findLast(({ manifest }) => manifest.source.line <= problem.line);
  if (!isError(problem)) parsed.warnings.push(problem);
  else if (owner && owner.errors.length < LIMITS.fileProblems) owner.errors = [...owner.errors, problem];
}

/** A file of which we know nothing. */
export function unreadableFile(error: Diagnostic): ParsedFile {
  return { definitions: [], errors: [error], warnings: [], unreadable: { file: error.file, mayMention: () => true } };
}

/** JSON with comments, from its first bracket to its last, with no key of a manifest. */
function isOtherToolsJson(text: string, file: string): boolean {
  if (!/\.json$/i.test(file) || /\b(?:apiVersion|kind|metadata|spec)["']?\s*:|\\u/i.test(text)) return false;
  const bare = text.replace(/("(?:[^"\\\n]|\\.)*"?)|\/\/.*|\/\*[^]*?(?:\*\/|$)/g, '$1');
  return bare !== text && /^[{[][^]*[}\]]$/.test(bare.trim());
}

function searcherOf(text: string): UnreadableFile['mayMention'] {
  if (ESCAPE.test(text)) return () => true;
  const lowerCase = text.toLowerCase();
  return (name) => lowerCase.includes(name.toLowerCase());
}

function addObject(document: YamlDocument, parsed: ParsedFile, unclear: Diagnostic[]): void {
  const { manifests, diagnostics } = manifestsOf(document);
  const [manifest] = manifests;
  if (!manifest) {
    unclear.push(...firstProblems(diagnostics));
    return;
  }
  const role = roleOf(manifest.object);
  if (typeof role !== 'string') {
    (role.unclear ? unclear : parsed.errors).push(errorAt(document.locate([role.field]), role.code, role.message));
    return;
  }
  const advice = suggestBuiltinKind(manifest.object);
  if (advice) {
    const message = `"${manifest.object.kind}" is not a built-in kind${advice}`;
    parsed.warnings.push(warningAt(document.locate(['kind']), 'unknown-kind', message));
  }
  const errors = firstProblems([
    ...diagnostics,
    ...configMapErrors(document),
    ...definitionErrors(role, { ...document, value: manifest.object }),
  ]);
  parsed.definitions.push({ role, manifest, locate: document.locate, digest: digestOf(manifest.object), errors });
}

function strayPartWarnings(document: YamlDocument): Diagnostic[] {
  const { value, source } = document;
  if (valueAt(value, 'apiVersion') !== undefined || valueAt(value, 'kind') !== undefined) return [];
  if (!['metadata', 'spec', 'data'].some((key) => valueAt(value, key))) return [];
  return [
    warningAt(source, 'not-a-manifest', 'this has no apiVersion or kind, and is ignored; is the --- above a slip?'),
  ];
}

function withAdvice(diagnostic: Diagnostic, advice: string): Diagnostic {
  return { ...diagnostic, message: `${diagnostic.message} (${advice})` };
}

/** Reading on with a warning shows whether the file holds manifests. Where it does, the key is an error. */
function asDuplicateError(warning: Diagnostic): Diagnostic {
  const cause = warning.message.replace(/;.*/, '');
  return errorAt(warning, warning.code, `${cause}; remove one, or put --- between two objects`);
}
