import { posix } from 'node:path';
import { type Diagnostic, memoized, type ReleaseSource } from '@tenantry/model';
import type { YamlParser } from '@tenantry/parser';
import type * as z from 'zod';
import type { ChartReader } from '../chart/reader.ts';
import type { Layout, Place } from '../layout.ts';
import type { Definition } from '../parse-file.ts';
import { head } from '../tenant-schema.ts';
import { strictMap, validate } from '../validate.ts';
import type { LoadValues } from './values-files.ts';

export interface SourceRequest {
  definition: Definition;
  layout: Layout;
  charts: ChartReader;
  parser: YamlParser;
  loadValues: LoadValues;
  /** Says that a file of the tree is the release's, and so no manifest. Call it even if the release has errors. */
  use: (file: string) => void;
}

export interface SourceReading {
  from?: ReleaseSource;
  /** Digests of what it read beside the definition. */
  inputs: readonly string[];
  /** Errors and warnings. */
  diagnostics: readonly Diagnostic[];
}

/** Reads the releases whose spec has one certain key. */
export type SourceReader = (request: SourceRequest) => Promise<SourceReading>;

/** Checks a Release whose spec has this schema. */
export function validateSpec<Spec>(
  schema: z.ZodType<Spec>,
  definition: Definition,
): { spec: Spec | undefined; diagnostics: Diagnostic[] } {
  const { value, diagnostics } = validated(schema, definition);
  return { spec: value?.spec as Spec | undefined, diagnostics: [...diagnostics] };
}

const releaseWith = memoized((spec: z.ZodType) => strictMap({ ...head, spec }));

const validated = memoized((schema: z.ZodType, { manifest, locate }: Definition) =>
  validate(releaseWith(schema), { value: manifest.object, source: manifest.source, locate }, 'invalid-release'),
);

/** What paths in the definition are relative to. */
export function directoryOf({ manifest }: Definition): string {
  return posix.dirname(manifest.source.file);
}

export function placeOf({ definition, layout }: SourceRequest, written: string): Promise<Place> {
  return layout.resolve(directoryOf(definition), written);
}
