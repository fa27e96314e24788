import { posix } from 'node:path';
import {
  type ChartSource,
  type Diagnostic,
  errorAt,
  groupBy,
  messageOf,
  type ReadSource,
  startOf,
  tenantIdOf,
  type Unit,
  type UnreadableFile,
} from '@tenantry/model';
import type { Discovery, FoundFile } from '../files/discover.ts';
import type { TeamBounds } from '../settings/team-bounds.ts';
import type { Layout } from '../tree/layout.ts';
import type { KindReader, ReadContext } from '../units/kind-reader.ts';
import { draftPart, type Part } from '../units/part.ts';
import { confine } from './confine.ts';
import type { TeamDirectory } from './directories.ts';
import { reservedBy } from './policy.ts';
import { type MountedSource, parseBudgetOf, remarksOn, startOfSource, withFault } from './sources.ts';
import { linkTeamUnits } from './units.ts';
import { teamViews } from './views.ts';

/** Awaited before a file is parsed. */
export type Budget = (file: string) => Promise<void>;

interface Surroundings {
  kinds: readonly KindReader[];
  whole: Layout;
  /** The directory of `tenantry.yaml`. */
  root: string;
  bounds: TeamBounds;
  platform: readonly Unit[];
  discovery: (layout: Layout, budget?: Budget) => Discovery;
  contextOf: (layout: Layout, budget?: Budget) => ReadContext;
}

export interface TeamsReading {
  /** With those of the `Source`s, which take the place of the platform's. */
  units: Unit[];
  /** Beyond the errors of the units. */
  diagnostics: Diagnostic[];
  charts: ChartSource[];
  unreadable: UnreadableFile[];
  sources: Map<string, ReadSource>;
}

/** Reads each directory and repository by itself, through a view that shows nothing else but the platform's charts. */
export async function readTeams(
  directories: readonly TeamDirectory[],
  mounted: readonly MountedSource[],
  surroundings: Surroundings,
): Promise<TeamsReading> {
  const sources = new Map<string, ReadSource>();
  if (directories.length + mounted.length === 0)
    return { units: [], diagnostics: [], charts: [], unreadable: [], sources };
  const { kinds, whole, root, bounds, discovery, contextOf } = surroundings;
  const viewFrom = teamViews(whole, bounds);
  const platform = new Map(surroundings.platform.map((unit) => [unit.id, unit]));
  const reserved = reservedBy(kinds, surroundings.platform);

  function confined(team: string, files: readonly FoundFile[]): FoundFile[] {
    const tenant = platform.get(tenantIdOf(team));
    return files.map((file) => confine(file, { kinds, team, reserved, tenant }));
  }

  async function readDirectory({ team, home, closed, misplaced }: TeamDirectory): Promise<Part> {
    const view = viewFrom(home);
    const { files, warnings } = await discovery(view).run(closed ? [] : [home]);
    return draftPart(kinds, { files: confined(team, [...misplaced, ...files]), warnings }, contextOf(view));
  }

  async function readRepository({ source }: MountedSource, layout: Layout): Promise<Part> {
    const view = viewFrom(source.home, layout);
    const [start, budget] = [await startOfSource(source, view), parseBudgetOf(layout.tree)];
    const { files, warnings } = await discovery(view, budget).run([start]);
    // Its units have the same ids in every instance.
    const placed = files.map((file) => ({ ...file, directory: posix.join(root, file.directory) }));
    const found = { files: confined(source.team, placed), warnings };
    return draftPart(kinds, found, contextOf(view, budget));
  }

  const parts: (Part & { team: string })[] = [];
  for (const directory of directories) {
    const part = await readDirectory(directory).catch((error: unknown) => heldBy(error, directory));
    parts.push({ ...part, team: directory.team });
  }
  const definitions: Unit[] = [];
  for (const each of mounted) {
    const { source, layout } = each;
    let { fault } = each;
    let part: Part | undefined;
    try {
      part = layout && (await readRepository(each, layout));
    } catch (error) {
      fault = `${source.repo} cannot be read: ${messageOf(error)}`;
    }
    parts.push({ ...(part ?? unreadablePart(source)), team: source.team });
    definitions.push(withFault({ ...each, fault }));
    sources.set(source.home, { ...source, tree: part && layout?.tree });
  }

  const teams = [...groupBy(parts, ({ team }) => team)].map(([team, own]) =>
    linkTeamUnits(
      kinds,
      team,
      own.flatMap(({ drafts }) => drafts),
      platform,
    ),
  );
  return {
    units: [...definitions, ...teams.flatMap(({ units }) => units)],
    diagnostics: [...mounted.flatMap(remarksOn), ...[...teams, ...parts].flatMap(({ diagnostics }) => diagnostics)],
    charts: parts.flatMap(({ charts }) => charts),
    unreadable: parts.flatMap(({ unreadable }) => unreadable),
    sources,
  };
}

/** Content that a parser chokes on must not stop the other teams. A platform's tree that cannot be read stops all. */
function heldBy(error: unknown, directory: TeamDirectory): Part {
  if (!(error instanceof RangeError || error instanceof SyntaxError || error instanceof TypeError)) throw error;
  const message = `this directory cannot be read, so it is held; undo its last change (${error.name})`;
  return { ...unreadablePart(directory), diagnostics: [errorAt(startOf(directory.home), 'team-layout', message)] };
}

function unreadablePart({ team, home }: { team: string; home: string }): Part {
  const unreadable = [{ file: home, team, names: [], mayMention: () => true }];
  return { drafts: [], diagnostics: [], charts: [], unreadable };
}
