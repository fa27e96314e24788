import { posix } from 'node:path';
import type { Diagnostic, ReleaseSource } from '@tenantry/model';
import type { YamlParser } from '@tenantry/parser';
import type * as z from 'zod';
import type { ChartReader } from '../chart/reader.ts';
import type { Layout, Place } from '../layout.ts';
import type { Definition } from '../parse-file.ts';
import { head } from '../tenant-schema.ts';
import { strictMap, validate } from '../validate.ts';

export interface SourceRequest {
  definition: Definition;
  layout: Layout;
  charts: ChartReader;
  parser: YamlParser;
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
  { manifest, locate }: Definition,
): { spec: Spec | undefined; diagnostics: Diagnostic[] } {
  const document = { value: manifest.object, source: manifest.source, locate };
  const { value, diagnostics } = validate(strictMap({ ...head, spec: schema }), document, 'invalid-release');
  return { spec: value?.spec, diagnostics };
}

/** What paths in the definition are relative to. */
export function directoryOf({ manifest }: Definition): string {
  return posix.dirname(manifest.source.file);
}

export function placeOf({ definition, layout }: SourceRequest, written: string): Promise<Place> {
  return layout.resolve(directoryOf(definition), written);
}
