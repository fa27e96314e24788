import { posix } from 'node:path';
import { type Definition, head, type Place, type ReadContext, strictMap, validate } from '@tenantry/catalog';
import { type Diagnostic, memoized, textAt, type ValuePath } from '@tenantry/model';
import type * as z from 'zod';
import { CommonSpec } from './common-spec.ts';
import type { ReleaseSource } from './unit.ts';

export interface SourceRequest extends ReadContext {
  definition: Definition;
  /** Says that a file of the tree is the release's, and so no manifest. Call it even if the release has errors. */
  use: (file: string) => void;
}

export interface SourceReading {
  from?: ReleaseSource;
  /** Objects of other files, whose annotations hold for the whole release. */
  members?: readonly Definition[];
  /** Digests of what it read beside the definition. */
  inputs: readonly string[];
  /** Errors and warnings. */
  diagnostics: readonly Diagnostic[];
}

/** Reads the releases whose spec has one certain key. */
export type SourceReader = (request: SourceRequest) => Promise<SourceReading>;

/** The whole spec of the releases that are made from one kind of source. */
export function withCommonSpec({ shape }: z.ZodObject): z.ZodObject {
  return strictMap({ ...shape, ...CommonSpec.shape });
}

/** Checks a Release whose spec has these fields, beside the common ones. */
export function validateSpec<Schema extends z.ZodObject>(
  schema: Schema,
  definition: Definition,
): { spec: z.output<Schema> | undefined; diagnostics: Diagnostic[] } {
  const { value, diagnostics } = validated(schema, definition);
  return { spec: value?.spec as z.output<Schema> | undefined, diagnostics: [...diagnostics] };
}

const releaseWith = memoized((spec: z.ZodObject) => strictMap({ ...head, spec: withCommonSpec(spec) }));

const validated = memoized((schema: z.ZodObject, { manifest, locate }: Definition) =>
  validate(releaseWith(schema), { value: manifest.object, source: manifest.source, locate }, 'invalid-release'),
);

/** What the path at a field of the spec is relative to: the file that it is written in. */
export function directoryOf({ manifest, override, locate }: Definition, field: ValuePath): string {
  return posix.dirname((override ? locate(['spec', ...field]) : manifest.source).file);
}

/** Where the path at a field of the spec leads. */
export function placeOf({ definition, layout }: SourceRequest, ...field: ValuePath): Promise<Place> {
  return layout.resolve(directoryOf(definition, field), textAt(definition.manifest.object, 'spec', ...field) ?? '');
}
