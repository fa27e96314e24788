import type { Definition, Vars } from '@tenantry/catalog';
import {
  Annotation,
  type Diagnostic,
  digestOf,
  errorAt,
  firstProblems,
  hasSopsMetadata,
  isError,
  isJsonObject,
  type Json,
  type JsonObject,
  type Manifest,
  manifestsOf,
  memoized,
  readYaml,
  type SourceLocation,
  textAt,
  valueAt,
  type ValueLayer,
  type ValuePath,
  yamlSafeJson,
} from '@tenantry/model';
import { isEncrypted } from '../../sops/secrets.ts';
import { withOwnVars } from './own-vars.ts';
import { type Fault, substitute, type Substitution } from './values.ts';

const FLUX_MARK = 'kustomize.toolkit.fluxcd.io/substitute';
const IN_ENCRYPTED = 'nothing is substituted in an encrypted file; move this value to a file that is not';

export function substitutes({ manifest }: Definition): boolean {
  return valueAt(manifest.object, 'spec', 'substitute') === true;
}

/** A Release with the vars in its spec. */
export const releaseWithVars = memoized((ofInstance: Vars, definition: Definition): Definition => {
  const { manifest, locate } = definition;
  const faults: Fault[] = [];
  const report = (fault: Fault): number => faults.push(fault);
  // Its own vars can use the instance's, but not each other.
  const { vars: written, ...rest } = manifest.object.spec as JsonObject;
  const own = written === undefined ? {} : substitute<JsonObject>({ vars: written }, { vars: ofInstance, report });
  const vars = withOwnVars(ofInstance, own);
  const skips: Substitution['skips'] = (_, path) => path[0] === 'patches' && path[2] === 'patch';
  const spec = { ...substitute<JsonObject>(rest, { vars, report, skips }), ...own };
  if (Array.isArray(spec.patches)) {
    spec.patches = spec.patches.map((entry, index) =>
      patchWithVars(entry, { vars, report: (fault) => report({ ...fault, path: ['patches', index, 'patch'] }) }),
    );
  }
  const object = { ...manifest.object, spec };
  const errors = [...definition.errors, ...errorsOf(faults, ({ path }) => locate(['spec', ...path]))];
  return { ...definition, manifest: { ...manifest, object }, digest: digestOf(object), errors };
});

/** A patch is YAML within text, so it is parsed first as well. One that cannot be has an error of its own. */
function patchWithVars(entry: Json, substitution: Substitution): Json {
  const text = textAt(entry, 'patch');
  if (!isJsonObject(entry) || !text?.includes('${')) return entry;
  const options = { file: 'patch', duplicateKeys: 'last-wins' } as const;
  // Kustomize reads `on` and `no` as text in a strategic-merge patch, and as booleans in a JSON patch.
  const merging = readYaml(text, { ...options, keepWords: true });
  const isJsonPatch = Array.isArray(merging.documents[0]?.value);
  const { documents, diagnostics } = isJsonPatch ? readYaml(text, options) : merging;
  if (diagnostics.some(isError)) return entry;
  const patch = documents.map(({ value }) => {
    const fieldOf = (path: ValuePath): ValuePath => (isJsonPatch ? patchedField(value, path) : path);
    return yamlSafeJson(substitute(value, { ...substitution, fieldOf }));
  });
  // Kustomize takes text that starts as JSON for one document.
  return { ...entry, patch: patch.length > 1 ? patch.map((each) => `---\n${each}\n`).join('') : patch.join('') };
}

/** Where a JSON patch puts what it has at this path. */
function patchedField(operations: Json, [index = 0, key, ...below]: ValuePath): ValuePath {
  const pointer = key === 'value' ? textAt(operations, index, 'path') : undefined;
  const steps = pointer?.split('/').slice(1) ?? [];
  return [...steps.map((step) => (step === '-' ? 0 : step)), ...below];
}

export const layerWithVars = memoized((vars: Vars, layer: ValueLayer): { layer: ValueLayer; errors: Diagnostic[] } => {
  const faults: Fault[] = [];
  const fieldOf = (path: ValuePath): ValuePath => ['values', ...path];
  const values = substitute(layer.values, { vars, report: (fault) => faults.push(fault), fieldOf });
  const errors = errorsOf(faults, ({ path }) => layer.locate(path));
  if (values === layer.values) return { layer, errors };
  if (hasSopsMetadata(layer.values)) return { layer, errors: [refusalIn(layer.values, (path) => layer.locate(path))] };
  return { layer: { ...layer, values }, errors };
});

/** An object of a release's `directory`. */
export const memberWithVars = memoized((vars: Vars, member: Definition): Definition => {
  const { manifest, errors } = manifestWithVars(member.manifest, { vars }, ({ path }) => member.locate(path));
  if (manifest === member.manifest && errors.length === 0) return member;
  if (isEncrypted(member.manifest))
    return { ...member, errors: [...member.errors, refusalIn(member.manifest.object, member.locate)] };
  return { ...member, manifest, digest: digestOf(manifest.object), errors: [...member.errors, ...errors] };
});

export function manifestWithVars(
  manifest: Manifest,
  substitution: Omit<Substitution, 'report'>,
  placeOf: (fault: Pick<Fault, 'path' | 'reference'>) => SourceLocation,
): { manifest: Manifest; errors: Diagnostic[] } {
  const { labels, annotations } = manifest.object.metadata;
  if ([annotations?.[Annotation.substitute], annotations?.[FLUX_MARK], labels?.[FLUX_MARK]].includes('disabled'))
    return { manifest, errors: [] };
  const faults: Fault[] = [];
  const value = substitute(manifest.object, { ...substitution, report: (fault) => faults.push(fault) });
  if (value === manifest.object || faults.length > 0) return { manifest, errors: errorsOf(faults, placeOf) };
  // A name, for one, must be as valid as if it had been written.
  const { source } = manifest;
  const { manifests, diagnostics } = manifestsOf({ value, source, locate: (path) => placeOf({ path, reference: '' }) });
  return { manifest: manifests[0] ? { ...manifest, ...manifests[0] } : manifest, errors: diagnostics };
}

/** Decryption puts the whole file back as it was written, so its plain part cannot have vars either. */
function refusalIn(value: JsonObject, locate: ValueLayer['locate']): Diagnostic {
  const paths: Fault['path'][] = [];
  substitute(value, { vars: new Map(), report: () => undefined, skips: (_, path) => paths.push(path) > 0 });
  return errorAt(locate(paths[0] ?? []), 'invalid-substitution', IN_ENCRYPTED);
}

function errorsOf(faults: readonly Fault[], placeOf: (fault: Fault) => SourceLocation): Diagnostic[] {
  return firstProblems(faults.map((fault) => errorAt(placeOf(fault), fault.code, fault.message)));
}
