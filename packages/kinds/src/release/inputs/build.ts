import { type Diagnostic, errorAt, type Manifest, type Tree } from '@tenantry/model';
import type { InputContext } from '@tenantry/pipeline';
import type { BuildResult } from '@tenantry/render';
import type { PlainFiles } from '../../sops/files.ts';
import { withPlainText } from '../../sops/secrets.ts';
import { buildWithVars } from '../substitute/kustomization.ts';
import type { DirectoryRelease, KustomizationRelease, ReleaseUnit } from '../unit.ts';

/** A release whose objects stand in files of the repository. */
export type FileReleaseUnit = ReleaseUnit & { from: DirectoryRelease | KustomizationRelease };

export interface Objects {
  manifests: readonly Manifest[];
  diagnostics: readonly Diagnostic[];
  /** It is worth a retry. */
  hasFailed?: boolean;
}

/** The patched objects. Without `plain`, ciphertext stands in the place of each encrypted value. */
export async function buildObjects(
  unit: FileReleaseUnit,
  tree: Tree,
  context: InputContext,
  plain?: PlainFiles,
): Promise<Objects> {
  const { from, patches } = unit;
  const built =
    from.type === 'kustomize' ? await buildSubstituted(from, tree, context, plain) : readDirectory(from, unit, plain);
  const result =
    built.status === 'built' ? await context.renderer.patches.apply(built, patches, context.sendBuild) : built;
  if (result.status === 'built') return result;
  const at = from.type === 'kustomize' ? from.source : unit.source;
  const failure = errorAt(at, 'render-failed', `building ${unit.id}: ${result.message}`);
  return { manifests: [], diagnostics: [failure], hasFailed: true };
}

function readDirectory({ manifests }: DirectoryRelease, { namespace }: ReleaseUnit, plain?: PlainFiles): BuildResult {
  const decrypted = plain && withPlainText(manifests, plain, namespace);
  return { status: 'built', manifests: decrypted?.manifests ?? [...manifests], diagnostics: decrypted?.errors ?? [] };
}

async function buildSubstituted(
  from: KustomizationRelease,
  tree: Tree,
  context: InputContext,
  plain?: PlainFiles,
): Promise<BuildResult> {
  const built = await buildKustomization(from, tree, context, plain);
  if (!from.vars) return built;
  const undecrypted = plain && (await buildKustomization(from, tree, context));
  if (undecrypted && undecrypted.status !== 'built') return undecrypted;
  return buildWithVars(built, from.vars, undecrypted?.manifests);
}

function buildKustomization(
  from: KustomizationRelease,
  tree: Tree,
  { renderer, sendBuild }: InputContext,
  plain?: PlainFiles,
): Promise<BuildResult> {
  function read(file: string): Promise<Uint8Array> {
    const body = from.encrypted.get(file);
    return body === undefined ? tree.read(file) : Promise.resolve(plain?.get(file)?.content ?? Buffer.from(body));
  }
  // A build from plain text is remembered apart, so that only who has decrypted the files can get it.
  return renderer.kustomize.build(plain ? { ...from, digest: `${from.digest} decrypted` } : from, { read }, sendBuild);
}
