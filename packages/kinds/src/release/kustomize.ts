import { describePlace, strictMap } from '@tenantry/catalog';
import { digestOf, errorAt, inMebibytes, lfsErrors, LIMITS, startOf, totalSize } from '@tenantry/model';
import { readEncryptedFiles } from './kustomize-encrypted.ts';
import { KustomizeGraph } from './kustomize-graph.ts';
import { placeOf, type SourceReading, type SourceRequest, validateSpec } from './source-reader.ts';
import { substitutes } from './substitute/documents.ts';
import { readBuildVars } from './substitute/kustomization.ts';
import * as z from 'zod';

export const KustomizeSpec = strictMap({
  kustomize: z
    .string()
    .regex(/^\.\.?(?:\/|$)/, 'must be a directory of this repository, such as ./overlays/prod')
    .describe('The directory of a kustomization, such as ./overlays/prod.'),
});

export async function readKustomizeRelease(request: SourceRequest): Promise<SourceReading> {
  const { definition, layout, use } = request;
  const { spec, diagnostics } = validateSpec(KustomizeSpec, definition);
  if (!spec) return { inputs: [], diagnostics };

  const at = definition.locate(['spec', 'kustomize']);
  const place = await placeOf(request, 'kustomize');
  if (place.type !== 'directory') {
    return { inputs: [], diagnostics: [errorAt(at, 'invalid-path', `"${spec.kustomize}" ${describePlace(place)}`)] };
  }
  const graph = new KustomizeGraph(layout);
  const entry = await graph.add(at, { directory: place.path, parents: [] });
  const { files, links, checked, errors } = graph;
  for (const path of [...files.keys(), ...files.values()]) use(path);
  if ((await totalSize(layout.tree, files.values())) > LIMITS.kustomizationBytes) {
    const message = `the files of "${spec.kustomize}" are larger than ${inMebibytes(LIMITS.kustomizationBytes)}; split it`;
    errors.push(errorAt(at, 'file-too-large', message));
  }
  const { encrypted, errors: faults } = await readEncryptedFiles(graph, request);
  errors.push(...faults, ...(await lfsErrors(layout.tree, files.values())));

  const contents = Array.from(files, ([path, real]) => [path, layout.tree.files.get(real)?.oid]);
  const digest = digestOf([place.path, contents, [...links]]);
  if (entry === undefined || errors.length > 0) return { inputs: [digest], diagnostics: errors };
  const vars = substitutes(definition) ? await readBuildVars(files.values(), request) : undefined;
  return {
    from: { type: 'kustomize', source: startOf(entry), digest, files, links, checked, encrypted, vars },
    inputs: [digest, ...encrypted.keys(), ...(vars ? [vars.digest] : [])],
    diagnostics,
  };
}
