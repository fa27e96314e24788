import { type Definition, refusedKey, strictMap, varsSchema } from '@tenantry/catalog';
import { type Diagnostic, errorAt, isError, readYaml, type SourceLocation } from '@tenantry/model';
import type { SourcedPatch } from '@tenantry/render';
import * as z from 'zod';

const text = (meaning: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(meaning);

const patch = strictMap({
  patch: z
    .string('must be text; write "patch: |", and the patch on the lines below')
    .describe('A strategic-merge patch, or a list of JSON patch operations, as YAML or JSON text.'),
  target: strictMap({
    group: text('A regular expression for the API group.'),
    version: text('A regular expression for the API version.'),
    kind: text('A regular expression for the kind.'),
    name: text('A regular expression for the name.'),
    namespace: text('A regular expression for the namespace that the object itself names.'),
    labelSelector: text('A selector, such as app=web,tier!=cache.'),
    annotationSelector: text('The same, for annotations.'),
  })
    .optional()
    .describe('The objects to patch. Without it, a strategic-merge patch applies to the object that it names.'),
  options: strictMap({
    allowNameChange: z.boolean().optional().describe('A strategic-merge patch may rename its targets.'),
    allowKindChange: z.boolean().optional().describe('A strategic-merge patch may change their kind.'),
  })
    .optional()
    .describe('As in kustomize.'),
  path: refusedKey('is not read; put the text of the file under "patch: |"'),
});

/** The fields that a Release has, whatever it is made from. */
export const CommonSpec = z.object({
  patches: z.array(patch).nullish().describe("Changes to the release's objects, as in a kustomization. In order."),
  substitute: z.boolean().default(false).describe("Replaces ${name} with the instance's var of that name."),
  vars: varsSchema.nullish().describe("Vars of this release alone, for substitute. They win over the instance's."),
  createNamespace: z.boolean().default(false).describe('Creates the namespace if it is missing. It is never deleted.'),
});

export interface CommonReading {
  patches: SourcedPatch[];
  createNamespace: boolean;
  /** Beyond those that `validateSpec` gives. */
  diagnostics: Diagnostic[];
}

export function readCommonSpec({ manifest, locate }: Definition): CommonReading {
  const spec = CommonSpec.safeParse(manifest.object.spec).data;
  const patches = (spec?.patches ?? []).map((entry, index) => ({
    ...entry,
    source: locate(['spec', 'patches', index]),
  }));
  const diagnostics = patches.flatMap((each, index) => patchErrors(each, locate(['spec', 'patches', index, 'patch'])));
  return { patches, createNamespace: spec?.createNamespace ?? false, diagnostics };
}

/** What is wrong whatever the objects are. `at` is where its text is written. */
function patchErrors({ patch: written, target, source }: SourcedPatch, at: SourceLocation): Diagnostic[] {
  const { documents, diagnostics } = readYaml(written, { file: at.file, duplicateKeys: 'last-wins' });
  const error = diagnostics.find(isError);
  if (error) return [errorAt(at, 'invalid-patch', `line ${error.line} of this patch: ${error.message}`)];
  const [first] = documents;
  if (typeof first?.value !== 'object')
    return [errorAt(at, 'invalid-patch', 'a patch must be a part of an object, or a list of JSON patch operations')];
  if (target || !Array.isArray(first.value)) return [];
  return [errorAt(source, 'invalid-patch', 'a JSON patch needs a target, such as {kind: Deployment, name: web}')];
}
