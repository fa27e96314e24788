import type { ChartSource, Diagnostic, Kind, Unit } from '@tenantry/model';
import { ChartReader, type ChartReading } from '../chart/reader.ts';
import type { Definition, DefinitionType, KindSyntax } from '../files/definitions.ts';
import type { FoundFile } from '../files/discover.ts';
import type { Vars } from '../settings/vars.ts';
import { Layout } from '../tree/layout.ts';
import { Memory } from '../tree/memory.ts';
import type { Draft } from './draft.ts';

/** What a kind may use while it reads the platform's files, or one team's. It is a new object for each of those. */
export interface ReadContext {
  /** The part of the tree that these files may refer to. */
  layout: Layout;
  charts: ChartReader;
  /** What `tenants.chart` in the settings names. */
  tenantChart: ChartReading;
  /** Those of the settings. */
  vars: Vars;
  memory: Memory;
  /** The files in and below a directory of `layout`, found as the instance's own are. Nothing confines them to a team. */
  discover: (directory: string) => Promise<{ files: FoundFile[]; warnings: Diagnostic[] }>;
}

export interface Reading {
  drafts: Draft[];
  /** Those that belong to no draft. */
  diagnostics?: readonly Diagnostic[];
  /** The charts that the drafts use. A preview may pull from wherever the platform's do. */
  charts?: readonly ChartSource[];
  /** Files of the tree that are in use, so discovery need not warn that it has skipped them. */
  used?: ReadonlySet<string>;
  /** Gives the files that later rounds may read. It is called once, even if several kinds give the same function. */
  remaining?: (files: readonly FoundFile[]) => readonly FoundFile[] | Promise<readonly FoundFile[]>;
}

/** A kind that uses other files as its input reads early, so that those are not taken for manifests. */
export const READ_ROUNDS = ['ansible', 'inputs', 'objects'] as const;

/** The part of a kind that turns files into units. */
export interface KindReader<U extends Unit = Unit> extends Kind<U>, KindSyntax {
  /** `objects` by default. */
  round?: (typeof READ_ROUNDS)[number];
  read(files: readonly FoundFile[], context: ReadContext): Reading | Promise<Reading>;
}

/** The definitions of these types, in the order of the files. */
export function definitionsIn(files: readonly FoundFile[], ...types: DefinitionType[]): Definition[] {
  return files.flatMap(({ definitions }) => definitions.filter(({ type }) => type && types.includes(type)));
}
