import { digestOf, errorAt, isError, type Manifest, memoized, type SourceLocation, warningAt } from '@tenantry/model';
import { BuildCache } from '../build/cache.ts';
import type { BuildResult, Built, PatchBuild, SendBuild } from '../build/job.ts';
import type { RenderProblem } from '../chart/types.ts';
import type { KustomizeTools } from '../kustomize/program.ts';
import { applyPatches } from './apply.ts';
import type { SourcedPatch } from '../build/patch.ts';

const digestOfManifest = memoized((manifest: Manifest) => digestOf(manifest));

/** Patches what is not a chart's, once for each input, so that an unchanged pass sends no job. */
export class Patches {
  readonly #results = new BuildCache();

  /** `secrets` stay out of the errors. A build that has errors is left as it is. */
  async apply(
    built: Built,
    patches: readonly SourcedPatch[],
    send: SendBuild,
    secrets: readonly string[] = [],
  ): Promise<BuildResult> {
    const { manifests, diagnostics } = built;
    if (patches.length === 0 || diagnostics.some(isError)) return built;
    const key = digestOf([manifests.map((manifest) => digestOfManifest(manifest)), patches]);
    const result = await this.#results.getOrBuild(key, () => send({ tool: 'patch', manifests, patches, secrets }));
    if (result.status === 'failed') return result;
    return { ...result, diagnostics: [...diagnostics, ...result.diagnostics] };
  }
}

/** The worker's side. */
export async function patchManifests(
  { manifests, patches, secrets }: PatchBuild,
  tools: KustomizeTools,
): Promise<BuildResult> {
  const [first] = patches;
  if (!first) return { status: 'built', manifests: [...manifests], diagnostics: [] };
  const objects = manifests.map(({ object }) => object);
  const result = await applyPatches(objects, patches, tools, secrets);
  if (result.status === 'failed') return result;
  const place = ({ patch = 0, code, message }: RenderProblem): [SourceLocation, string, string] => [
    (patches[patch] ?? first).source,
    code,
    message,
  ];
  if (result.status === 'refused')
    return { status: 'built', manifests: [], diagnostics: result.problems.map((each) => errorAt(...place(each))) };
  return {
    status: 'built',
    manifests: result.objects.map(({ object, origin = -1 }) => ({
      source: first.source,
      ...manifests[origin],
      object,
    })),
    diagnostics: result.warnings.map((each) => warningAt(...place(each))),
  };
}
