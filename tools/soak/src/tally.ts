import type { Fault } from './faults/fault.ts';

export interface Round {
  faults: readonly Fault[];
  recoveryMs?: number;
}

/** A Markdown table. A round's recovery counts for each of its faults. */
export function tally(faults: readonly Fault[], rounds: readonly Round[]): string {
  const timed = rounds.some(({ recoveryMs }) => recoveryMs !== undefined);
  const head = ['Fault', 'Struck', 'With others', ...(timed ? ['Median recovery', 'Longest'] : [])];
  const rows = faults.map((fault) => {
    const own = rounds.filter((round) => round.faults.includes(fault));
    const times = own.flatMap(({ recoveryMs }) => recoveryMs ?? []).sort((left, right) => left - right);
    const counts = [own.length, own.filter((round) => round.faults.length > 1).length].map(String);
    // Of an even number, the higher of the two in the middle: a time that some round really took.
    const median = times[times.length >> 1];
    return [fault.name, ...counts, ...(timed ? [median, times.at(-1)].map(seconds) : [])];
  });
  const widths = head.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)));
  const line = (cells: string[]): string =>
    `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`;
  return [head, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}

export function seconds(milliseconds: number | undefined): string {
  return milliseconds === undefined ? '' : `${(milliseconds / 1000).toFixed(1)} s`;
}
