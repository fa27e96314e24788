import type { ChartAccess } from './chart.ts';
import { type Diagnostic, isError } from './diagnostic.ts';
import type { Kind } from './kind.ts';
import type { ObjectRef } from './object.ts';
import type { Freeze, RolloutSettings } from './rollout.ts';
import type { ReadSource } from './team-source.ts';
import type { Unit } from './unit.ts';

export interface PruneSettings {
  graceMs: number;
  confirmAbove: number;
}

export function stricterOf(own: PruneSettings, other = own): PruneSettings {
  return {
    graceMs: Math.max(own.graceMs, other.graceMs),
    confirmAbove: Math.min(own.confirmAbove, other.confirmAbove),
  };
}

/** A user's rule for the health of a kind, as expressions in CEL. */
export interface HealthCheck {
  apiVersion: string;
  kind: string;
  inProgress?: string;
  failed?: string;
  current: string;
}

/** What the pipeline needs of `tenantry.yaml`. */
export interface Instance {
  name: string;
  /** The directory of the teams' directories, as a path in the tree. */
  teams?: string;
  drift: 'heal' | 'report';
  prune: PruneSettings;
  health?: readonly HealthCheck[];
  pullRequests: { autoMerge: boolean; mergeMethod: 'merge' | 'squash' | 'rebase' };
  plays: { lint: boolean };
  rollback: { onFailure: 'none' | 'pull-request'; afterMs: number };
  /** Also set where another instance waits for this one. */
  rollout?: RolloutSettings;
  freezes?: readonly Freeze[];
}

/** A file that may define something, though we cannot tell what. */
export interface UnreadableFile {
  file: string;
  /** Set for a file in a team's directory. It then holds up that team alone. */
  team?: string;
  /** Its own name without the ending, and the names that its text seems to give to objects. */
  names: readonly string[];
  /** False only when the file's text certainly does not hold this name. */
  mayMention(name: string): boolean;
}

/** What a unit would be made of, if other tools' directories were read too. */
export interface HiddenFile {
  file: string;
  /** The file that marks its directory as another tool's or instance's. */
  marker: string;
  objects: readonly Pick<ObjectRef, 'kind' | 'name'>[];
}

/** By unit id. */
export type HiddenUnits = ReadonlyMap<string, { team: string | undefined; files: readonly HiddenFile[] }>;

/** What one revision of a repository wants. */
export interface Catalog {
  revision: string;
  /** The table that it was read with. Later stages take it from here. */
  kinds: readonly Kind[];
  /** Undefined when `tenantry.yaml` is missing or has errors. Nothing may then be applied. */
  instance: Instance | undefined;
  /** By id, in the order of their ids. */
  units: ReadonlyMap<string, Unit>;
  /** Every error and warning, those of the units included. */
  diagnostics: readonly Diagnostic[];
  /** While there is one, no unit is removed. */
  unreadable: readonly UnreadableFile[];
  /** Undefined if no directory was skipped. It parses those that were, so ask only when something is to be deleted. */
  readHidden: (() => Promise<HiddenUnits>) | undefined;
  chartAccess: ChartAccess;
  /** What `teams` names, for this instance and for the repository's others, as paths in the tree. */
  teamRoots: readonly string[];
  /** The teams' own repositories, by their homes. */
  sources: ReadonlyMap<string, ReadSource>;
}

/** For a unit that is missing: the errors of the unreadable file that seems to define it, if there is one. */
export function errorsHiding({ unreadable, diagnostics }: Catalog, id: string, team: string | undefined): Diagnostic[] {
  const own = unreadable.find((each) => each.team === team && each.names.some((name) => id.endsWith(`/${name}`)));
  return own ? diagnostics.filter((diagnostic) => diagnostic.file === own.file && isError(diagnostic)) : [];
}
