import { posix } from 'node:path';
import {
  type Diagnostic,
  digestOf,
  type Environment,
  errorAt,
  firstProblems,
  holdsCiphertext,
  isError,
  isJsonObject,
  LIMITS,
  manifestsOf,
  objectDocumentsOf,
  suggestBuiltinKind,
  textOf,
  type TypeRef,
  type UnreadableFile,
  valueAt,
  warningAt,
  type YamlDocument,
} from '@tenantry/model';
import { excludeAdviceFor } from '../settings/document.ts';
import type { FileParser, ParseTools } from '../tree/memory.ts';
import { classify, type Definition, type FileFormat, type KindSyntax } from './definitions.ts';
import { hiddenIdentityError, withEncryptionChecked } from './encrypted.ts';

/** All that can be told from one file alone. */
export interface ParsedFile {
  definitions: Definition[];
  /** Of the file's directory, as they belong to no definition. */
  errors: Diagnostic[];
  warnings: Diagnostic[];
  unreadable?: UnreadableFile;
  /** Set for a file in a kind's own format. */
  formatted?: { format: FileFormat; content: unknown };
  /** The errors that hold even if the file turns out to be Ansible's. */
  damage?: Diagnostic[];
  /** Kept when it holds Ansible, or is unreadable and may define something that uses other files. */
  text?: string;
  /** Of an unreadable file: the paths in the tree that the overrides of what it may define could name. */
  pathsInOverrides?: readonly string[];
}

const KIND_THAT_USES_FILES = /\bkind["']?\s*:\s*["']?(?:Play|Release)\b/;
const JINJA = /\{[{%#]/;
const TYPE_KEY = /(?:^|[{,]\s*)["']?(?:apiVersion|kind)["']?\s*:/m;
const NAME = /\bname["']?[\s:]+["']?([\w.-]+)/g;
/** Escapes can spell a name that the text does not show. */
const ESCAPE = /\\[xuU\r\n]/;

export function objectFileParser(kinds: readonly KindSyntax[]): FileParser<ParsedFile> {
  return { parse: (bytes, file, tools) => parseFile(bytes, file, kinds, tools), tooLarge: fileWithoutText };
}

/** For files that are in the format of this name, whatever they are called. */
export function formatParser(kinds: readonly KindSyntax[], name: string): FileParser<ParsedFile> {
  const format = kinds.flatMap(({ files = [] }) => files).find((each) => each.name === name);
  if (!format) return objectFileParser(kinds);
  return {
    parse(bytes, file, { env }) {
      const text = textOf(bytes, file);
      return typeof text === 'string' ? parseFormatted(format, text, file, env) : unreadableFile(text);
    },
    tooLarge: unreadableFile,
  };
}

/** What a file holds, if it is in this format. */
export function formattedContentOf<Content>(
  { formatted }: ParsedFile,
  format: FileFormat<Content>,
): Content | undefined {
  return formatted?.format === format ? (formatted.content as Content) : undefined;
}

async function parseFile(
  bytes: Uint8Array,
  file: string,
  kinds: readonly KindSyntax[],
  { env, parser }: ParseTools,
): Promise<ParsedFile> {
  const text = textOf(bytes, file);
  if (typeof text !== 'string') return fileWithoutText(text);
  const ansibleFields = (type: TypeRef): readonly string[] => classify(kinds, type).type?.ansibleFields ?? [];
  const options = { file, duplicateKeys: 'last-wins', ansibleFields } as const;
  const { documents, diagnostics, embedded } = await parser.read(text, options);
  const objects = documents.flatMap(objectDocumentsOf);
  const hasManifests = objects.some(({ value }) => valueAt(value, 'apiVersion') !== undefined);
  const format = kinds.flatMap(({ files = [] }) => files).find(({ fileName }) => fileName.test(posix.basename(file)));
  if (format && !hasManifests) return parseFormatted(format, text, file, env);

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
    if (isForeign) unclear.push(asMaybeForeign(diagnostic));
    else if (diagnostic.code === 'duplicate-key') unclear.push(asDuplicateError(diagnostic));
    else (isError(diagnostic) ? unclear : parsed.warnings).push(diagnostic);
  }
  for (const document of objects) addObject(document, kinds, parsed, unclear);
  if (isEncrypted) parsed.definitions = parsed.definitions.map((each) => withEncryptionChecked(each, documents));
  for (const problem of embedded) addEmbedded(problem, parsed);
  if (parsed.definitions.some(({ type }) => type?.ansibleFields)) parsed.text = text;
  if (objects.length > 0) parsed.warnings.push(...documents.flatMap(strayPartWarnings));
  [parsed.errors, parsed.warnings] = [firstProblems(parsed.errors), firstProblems(parsed.warnings)];
  if (unclear.length === 0) return parsed;

  const isPlainManifest = TYPE_KEY.test(text) && !JINJA.test(text);
  return {
    ...parsed,
    // The damage may be a lost part of any definition in the file.
    definitions: parsed.definitions.map((each) => ({ ...each, errors: [...unclear.slice(0, 1), ...each.errors] })),
    errors: firstProblems([...unclear, ...parsed.errors]),
    unreadable: unreadableOf(file, text),
    text: KIND_THAT_USES_FILES.test(text) ? text : parsed.text,
    damage: isPlainManifest ? firstProblems(diagnostics.filter(({ code }) => code === 'yaml-syntax')) : [],
  };
}

function fileWithoutText(error: Diagnostic): ParsedFile {
  if (['merge-conflict', 'lfs-pointer'].includes(error.code)) return { ...unreadableFile(error), damage: [error] };
  return unreadableFile(asMaybeForeign(error));
}

function asMaybeForeign(found: Diagnostic): Diagnostic {
  return withAdvice(found, `if it holds no manifests, ${excludeAdviceFor(found.file)}`);
}

function parseFormatted(format: FileFormat, text: string, file: string, env: Environment): ParsedFile {
  const { content, diagnostics } = format.parse(text, file, env);
  const errors = firstProblems(diagnostics.filter(isError));
  return {
    definitions: [],
    formatted: { format, content },
    text: errors.length > 0 ? text : undefined,
    errors,
    warnings: diagnostics.filter((diagnostic) => !isError(diagnostic)),
    unreadable: errors.length > 0 ? unreadableOf(file, text) : undefined,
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
  return { definitions: [], errors: [error], warnings: [], unreadable: unreadableOf(error.file) };
}

/** JSON with comments, from its first bracket to its last, with no key of a manifest. */
function isOtherToolsJson(text: string, file: string): boolean {
  if (!/\.json$/i.test(file) || /\b(?:apiVersion|kind|metadata|spec)["']?\s*:|\\u/i.test(text)) return false;
  const bare = text.replace(/("(?:[^"\\\n]|\\.)*"?)|\/\/.*|\/\*[^]*?(?:\*\/|$)/g, '$1');
  return bare !== text && /^[{[][^]*[}\]]$/.test(bare.trim());
}

function unreadableOf(file: string, text?: string): UnreadableFile {
  const names = [posix.parse(file).name, ...Array.from(text?.matchAll(NAME) ?? [], ([, name = '']) => name)];
  const lowerCase = text === undefined || ESCAPE.test(text) ? undefined : text.toLowerCase();
  return { file, names, mayMention: (name) => lowerCase?.includes(name.toLowerCase()) ?? true };
}

function addObject(
  document: YamlDocument,
  kinds: readonly KindSyntax[],
  parsed: ParsedFile,
  unclear: Diagnostic[],
): void {
  const { manifests, diagnostics } = manifestsOf(document);
  const [manifest] = manifests;
  if (!manifest) {
    unclear.push(...firstProblems(diagnostics));
    return;
  }
  const { type, fault } = classify(kinds, manifest.object);
  if (fault) {
    (fault.unclear ? unclear : parsed.errors).push(errorAt(document.locate([fault.field]), fault.code, fault.message));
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
    ...(type?.check?.({ ...document, value: manifest.object }) ?? []),
  ]);
  parsed.definitions.push({ type, manifest, locate: document.locate, digest: digestOf(manifest.object), errors });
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

/** The server refuses a value that is not text, and takes null for an empty one. */
function configMapErrors({ value, locate }: YamlDocument): Diagnostic[] {
  if (valueAt(value, 'apiVersion') !== 'v1' || valueAt(value, 'kind') !== 'ConfigMap') return [];
  return ['data', 'binaryData'].flatMap((field) => {
    const map = valueAt(value, field) ?? {};
    const error = (path: string[], message: string): Diagnostic => errorAt(locate(path), 'invalid-config-map', message);
    if (!isJsonObject(map)) return error([field], `${field} must be a map of names to text`);
    return Object.keys(map)
      .filter((key) => typeof map[key] !== 'string')
      .map((key) => error([field, key], `a value in ${field} must be text; quote it, or write "" for an empty one`));
  });
}
