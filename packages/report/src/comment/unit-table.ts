import { markdownRow, markdownTable } from '../markdown.ts';
import { stringifyJson } from '@tenantry/model';
import { fold, generalized, type OfUnit, unitsOf } from './fold.ts';
import { type Block, folded, section } from './layout.ts';
import { areNamed, countUnits, prose, rosterOf, subjectOf } from './names.ts';

export interface UnitRow extends OfUnit {
  /** Plain text. */
  cells: string[];
  /** Lower comes first. */
  urgency: number;
}

/** Equal rows are folded, and empty columns left out. `names` tells who is in the folded rows. */
export function unitTable(
  headings: readonly string[],
  rows: readonly UnitRow[],
  open: number,
): Record<'shown' | 'rest' | 'names', Block> {
  const groups = fold(rows, ({ cells }) => stringifyJson(cells)).sort(
    ([left], [right]) => left.urgency - right.urgency,
  );
  const used = headings.map((_, column) => rows.some(({ cells }) => cells[column]));
  const inUse = (cells: readonly string[]): string[] => cells.filter((_, column) => used[column]);
  const table = groups.map((group) => ({
    units: unitsOf(group),
    cells: inUse(group[0].cells).map((cell) => prose(generalized(cell, group))),
  }));

  const lines = table.map(({ units, cells }) =>
    markdownRow([areNamed(units) ? subjectOf(units) : `Each of ${countUnits(units, { unitsFirst: true })}`, ...cells]),
  );
  const [shown, rest] = section('', 'unit row', lines, {
    open,
    tableHead: markdownTable(['Unit', ...inUse(headings)], []),
  });
  const rosters = table.flatMap(({ units }, index) =>
    areNamed(units) ? [] : rosterOf(`Row ${index + 1}, ${countUnits(units)}`, units),
  );
  return { shown, rest, names: folded('The units by name', 'name list', rosters) };
}
