import type { UnitResult, UnitState } from '@tenantry/model';
import { oneLine } from '../printable.ts';
import type { Colors } from './colors.ts';

export interface Column<Row = UnitResult> {
  heading: string;
  text(row: Row): string;
  paint?(row: Row): (text: string) => string;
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

/** The id and state of each unit, then `further`. */
export function unitTable(units: readonly UnitResult[], further: readonly Column[], colors: Colors): string {
  const state: Column = {
    heading: 'STATE',
    text: (unit) => unit.state,
    paint: (unit) => colors[STATE_COLORS[unit.state]],
  };
  return table(units, [{ heading: 'UNIT', text: (unit) => unit.id }, state, ...further], colors);
}

/** A column with nothing in it is left out. */
export function table<Row>(rows: readonly Row[], all: readonly Column<Row>[], colors: Colors): string {
  if (rows.length === 0) return '';
  const columns = all
    .map((column) => {
      const cells = rows.map((row) => oneLine(column.text(row)));
      const widest = cells.reduce((width, cell) => Math.max(width, cell.length), column.heading.length);
      return { column, cells, width: Math.min(widest, WIDEST_COLUMN) };
    })
    .filter(({ cells }) => cells.some(Boolean));

  const headings = columns.map(({ column, width }) => column.heading.padEnd(width));
  const lines = rows.map((row, index) =>
    columns.map(({ column, cells, width }) => {
      const cell = cells[index] ?? '';
      return (column.paint?.(row)(cell) ?? cell) + ' '.repeat(Math.max(0, width - cell.length));
    }),
  );
  return [colors.dim(joinCells(headings)), ...lines.map(joinCells)].map((line) => `${line}\n`).join('');
}

function joinCells(cells: readonly string[]): string {
  return cells.join('  ').trimEnd();
}
