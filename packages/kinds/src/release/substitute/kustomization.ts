import type { FileParser, ReadContext, Vars } from '@tenantry/catalog';
import { decodeText, digestOf, isSecret, leavesOf, type Manifest, type SourceLocation } from '@tenantry/model';
import type { BuildResult } from '@tenantry/render';
import { manifestWithVars } from './documents.ts';
import { namesIn, OPENING } from './values.ts';

/** What is substituted in the objects that a kustomization builds. */
export interface BuildVars {
  vars: Vars;
  /** Where each reference is first written, as a built object no longer tells. */
  places: ReadonlyMap<string, SourceLocation>;
  /** Of the vars that its files name. */
  digest: string;
}

const REFERENCES_PARSER: FileParser<[string, SourceLocation][]> = {
  parse: (bytes, file) =>
    (decodeText(bytes) ?? '')
      .split(/\r\n?|\n/)
      .flatMap((text, index) =>
        Array.from(text.matchAll(OPENING), (match): [string, SourceLocation] => [
          match[0],
          { file, line: index + 1, column: match.index + 1 },
        ]),
      ),
  tooLarge: () => [],
};

export async function readBuildVars(files: Iterable<string>, context: ReadContext): Promise<BuildVars> {
  const { memory, layout, vars } = context;
  const places = new Map<string, SourceLocation>();
  for (const file of new Set(files)) {
    for (const [reference, at] of await memory.load(REFERENCES_PARSER, layout.tree, file))
      if (!places.has(reference)) places.set(reference, at);
  }
  const names = [...places.keys()].flatMap(namesIn);
  return { vars, places, digest: digestOf(Object.fromEntries(names.map((name) => [name, vars.get(name)]))) };
}

/** `undecrypted` is the same build from ciphertext. A Secret's text that it lacks was encrypted, and is left alone. */
export function buildWithVars(
  built: BuildResult,
  { vars, places }: BuildVars,
  undecrypted: readonly Manifest[] | undefined,
): BuildResult {
  if (built.status !== 'built') return built;
  const visible = new Set(undecrypted?.flatMap(({ object }) => (isSecret(object) ? leavesOf(object.stringData) : [])));
  const results = built.manifests.map((manifest) => {
    const mayHide = undecrypted !== undefined && isSecret(manifest.object);
    return manifestWithVars(
      manifest,
      { vars, skips: (text, [field]) => mayHide && field !== 'metadata' && field !== 'type' && !visible.has(text) },
      ({ reference }) => places.get(reference) ?? manifest.source,
    );
  });
  const diagnostics = [...built.diagnostics, ...results.flatMap(({ errors }) => errors)];
  return { ...built, manifests: results.map(({ manifest }) => manifest), diagnostics };
}
