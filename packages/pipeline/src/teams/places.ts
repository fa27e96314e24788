import { posix } from 'node:path';
import type { UnitRecord } from '@tenantry/apply';
import type { Snapshot } from '../source/snapshot.ts';

/** What a record keeps of a team's unit. The directory is relative to `tenantry.yaml`, or is a source's home. */
export type TeamMarks = Required<Pick<UnitRecord, 'team' | 'teamDirectory'>>;

export function directoryOf({ catalog, path }: Snapshot, team: string): string | undefined {
  const teams = catalog.instance?.teams;
  return teams === undefined ? undefined : posix.relative(`/${path}`, posix.join('/', teams, team));
}

/** The directories that were teams', that `teams` no longer names, and whose files are still there. */
export class FormerDirectories {
  /** By their paths in the tree. */
  readonly #places = new Map<string, TeamMarks>();

  constructor(snapshot: Snapshot, records: readonly Partial<TeamMarks>[]) {
    for (const { team, teamDirectory } of records) {
      if (team === undefined || teamDirectory === undefined || teamDirectory === directoryOf(snapshot, team)) continue;
      if (snapshot.catalog.sources.has(teamDirectory)) continue;
      this.#places.set(`${posix.join(snapshot.path, teamDirectory)}/`, { team, teamDirectory });
    }
    for (const place of this.#places.keys()) {
      if (![...snapshot.tree.files.keys()].some((file) => file.startsWith(place))) this.#places.delete(place);
    }
  }

  holding(file: string): TeamMarks | undefined {
    return [...this.#places].find(([place]) => file.startsWith(place))?.[1];
  }

  of({ teamDirectory }: UnitRecord): TeamMarks | undefined {
    return [...this.#places.values()].find((marks) => marks.teamDirectory === teamDirectory);
  }
}

export function describeFormer({ team, teamDirectory }: TeamMarks): string {
  return `${teamDirectory} was the directory of the team ${team}, and teams in tenantry.yaml no longer covers it; put that back, or move the files elsewhere`;
}
