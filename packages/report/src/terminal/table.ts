import type { UnitResult, UnitState } from '@tenantry/model';
import { oneLine } from '../printable.ts';
import type { Colors } from './colors.ts';

export interface Column {
  heading: string;
  text(unit: UnitResult): string;
}

export const STATE_COLORS = {
  Ready: 'green',
  Progressing: 'cyan',
  Waiting: 'cyan',
  Blocked: 'red',
  Failed: 'red',
  Retiring: 'yellow',
} as const satisfies Record<UnitState, keyof Colors>;

/** A longer cell pushes out only its own row. */
const WIDEST_COLUMN = 60;

/** The id and state of each unit, then `further`. A column with nothing in it is left out. */
export function unitTable(units: readonly UnitResult[], further: readonly Column[], colors: Colors): string {
  if (units.length === 0) return '';
  const state: Column = { heading: 'STATE', text: (unit) => unit.state };
  const columns = [{ heading: 'UNIT', text: (unit: UnitResult) => unit.id }, state, ...further]
    .map((column) => {
      const cells = units.map((unit) => oneLine(column.text(unit)));
      const widest = cells.reduce((width, cell) => Math.max(width, cell.length), column.heading.length);
      return { column, cells, width: Math.min(widest, WIDEST_COLUMN) };
    })
    .filter(({ cells }) => cells.some(Boolean));

  const headings = columns.map(({ column, width }) => column.heading.padEnd(width));
  const rows = units.map((unit, row) =>
    columns.map(({ column, cells, width }) => {
      const cell = cells[row] ?? '';
      const padding = ' '.repeat(Math.max(0, width - cell.length));
      return (column === state ? colors[STATE_COLORS[unit.state]](cell) : cell) + padding;
    }),
  );
  return [colors.dim(joinCells(headings)), ...rows.map(joinCells)].map((line) => `${line}\n`).join('');
}

function joinCells(cells: readonly string[]): string {
  return cells.join('  ').trimEnd();
}
