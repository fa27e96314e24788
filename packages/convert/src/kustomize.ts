import { posix } from 'node:path';
import { KustomizeGraph } from '@tenantry/kinds';
import {
  type Diagnostic,
  digestOf,
  errorAt,
  isError,
  type KubeObject,
  objectDocumentsOf,
  decodeText,
  readYaml,
  startOf,
  stringifyJson,
  textAt,
  UsageError,
  valueAt,
  type YamlDocument,
} from '@tenantry/model';
import { withStandIns } from './ciphertext.ts';
import { HiddenVars } from './hidden-vars.ts';
import type { Context } from './model.ts';
import type { Source } from './source.ts';

export const KUSTOMIZATION_TYPE = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' };

const ORIGIN = 'config.kubernetes.io/origin';

export interface BuiltObject {
  /** What SOPS has encrypted is a stand-in. */
  object: KubeObject;
  /** Where it is written. For a generated object, that is its kustomization. */
  document: YamlDocument;
  isGenerated: boolean;
}

export interface Build {
  objects: BuiltObject[];
  /** The kustomizations, resources and patches that it read. */
  files: string[];
  errors: Diagnostic[];
}

export async function graphOf(source: Source, directory: string): Promise<KustomizeGraph> {
  const graph = new KustomizeGraph(source.layout);
  await graph.add(startOf(directory), { directory, parents: [] });
  return graph;
}

/** Builds as a Release would, so nothing is fetched and no plugin runs. */
export async function buildKustomization({ source, renderer }: Context, directory: string): Promise<Build> {
  const { tree } = source.layout;
  const { files, links, checked, generatorFiles, errors } = await graphOf(source, directory);
  const read = [...new Set(files.values())].filter((file) => !generatorFiles.has(file));
  const entry = source.kustomizationIn(directory);
  const [kustomization] = entry === undefined ? [] : await source.documents(entry);
  if (entry === undefined || !kustomization || errors.length > 0) {
    const empty = errorAt(startOf(entry ?? directory), 'invalid-path', 'the kustomization is empty');
    return { objects: [], files: read, errors: errors.length > 0 ? errors : [empty] };
  }

  checked.set(entry, stringifyJson({ ...(kustomization.value as object), buildMetadata: ['originAnnotations'] }));
  const digest = digestOf(['traced', entry, Array.from(files, ([path, real]) => [path, tree.files.get(real)?.oid])]);
  const [plain, vars, contents] = [withStandIns(tree), new HiddenVars(), new Map<string, Uint8Array>()];
  for (const file of files.values()) {
    const bytes = await plain.read(file);
    const text = generatorFiles.has(file) ? undefined : decodeText(bytes);
    contents.set(file, text?.includes('${') ? Buffer.from(vars.hide(text)) : bytes);
  }
  for (const [file, text] of checked) checked.set(file, vars.hide(text));
  const release = { type: 'kustomize', source: startOf(entry), digest, files, links, checked } as const;
  const built = await renderer.kustomize.build(release, {
    read: async (file) => contents.get(file) ?? plain.read(file),
  });
  if (built.status === 'failed') throw new UsageError(`building ${directory}: ${built.message}`);

  const objects: BuiltObject[] = [];
  for (const manifest of built.manifests) {
    const traced = vars.show(manifest.object);
    const { [ORIGIN]: said = '', ...others } = traced.metadata.annotations ?? {};
    const annotations = Object.keys(others).length > 0 ? others : undefined;
    const object = { ...traced, metadata: { ...traced.metadata, annotations } };
    const origin = readYaml(said, { file: entry, duplicateKeys: 'last-wins' }).documents[0]?.value;
    const path = posix.join(directory, textAt(origin, 'path') ?? textAt(origin, 'configuredIn') ?? '');
    const document = documentOf(object, await source.documents(files.get(path) ?? path)) ?? kustomization;
    objects.push({ object, document, isGenerated: valueAt(origin, 'configuredIn') !== undefined });
  }
  return { objects, files: read, errors: built.diagnostics.filter(isError) };
}

/** Kustomize takes `---` for the start of a document only after a line feed, and drops the rest without a word. */
export async function unreadDocumentsIn(source: Source, files: readonly string[]): Promise<Diagnostic[]> {
  const errors: Diagnostic[] = [];
  for (const file of files) {
    const [, second] = (await source.text(file))?.includes('\r---') ? await source.documents(file) : [];
    const message =
      "this file's lines end in a bare CR, so kustomize skips its later documents; save it with LF or remove them, and convert again";
    if (second) errors.push(errorAt(second.source, 'invalid-manifest', message));
  }
  return errors;
}

/** The build may have given it another name or namespace. */
function documentOf({ kind, metadata }: KubeObject, all: readonly YamlDocument[]): YamlDocument | undefined {
  const ofKind = all.flatMap(objectDocumentsOf).filter(({ value }) => textAt(value, 'kind') === kind);
  const written = ({ value }: YamlDocument, field: string): string => textAt(value, 'metadata', field) ?? '';
  const named = ofKind.filter((each) => written(each, 'name') === metadata.name);
  return (
    named.find((each) => written(each, 'namespace') === metadata.namespace) ??
    named[0] ??
    ofKind.find((each) => metadata.name.includes(written(each, 'name'))) ??
    ofKind[0] ??
    all[0]
  );
}
