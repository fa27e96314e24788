import { posix } from 'node:path';
import { SETTINGS_FILE } from '../settings/document.ts';
import type { TeamBounds } from '../settings/team-bounds.ts';
import { isWithin, type Layout } from '../tree/layout.ts';

/** All but what teams write. */
export function platformView(whole: Layout, { all }: TeamBounds): Layout {
  if (all.length === 0) return whole;
  const shows = (path: string): boolean => !all.some((teams) => isWithin(path, teams));
  return whole.restricted({ shows, leadsOn: () => false, refusal: 'teams-only' });
}

/** Gives the view from a team's directory: itself, and the platform's Helm charts. */
export function teamViews(whole: Layout, { all }: TeamBounds): (home: string, layout?: Layout) => Layout {
  const files = [...whole.tree.files.keys()];
  const homesOf = (name: string): string[] =>
    files
      .filter((file) => posix.basename(file) === name && !all.some((teams) => isWithin(file, teams)))
      .map((file) => posix.dirname(file));
  // A stray Chart.yaml above an instance or the teams must not lay them open.
  const closed = new Set([...all, ...homesOf(SETTINGS_FILE)].flatMap(pathsTo));
  const charts = new Set(homesOf('Chart.yaml').filter((chart) => chart !== '.' && !closed.has(chart)));
  const waysToCharts = new Set([...charts].flatMap(pathsTo));

  return (home, layout = whole) =>
    layout.restricted({
      // A settings file would hide its directory, and so remove its units.
      shows: (path) =>
        isWithin(path, home) ? posix.basename(path) !== SETTINGS_FILE : pathsTo(path).some((step) => charts.has(step)),
      leadsOn: (path) => isWithin(home, path) || waysToCharts.has(path),
      refusal: 'not-shared',
    });
}

/** `a`, `a/b` and `a/b/c`. */
function pathsTo(path: string): string[] {
  return path.split('/').map((_, index, steps) => steps.slice(0, index + 1).join('/'));
}
