import { sum } from './statistics.ts';

/** Adds up the series of one metric whose line matches `labels`. */
export function sumOfSeries(exposition: string, metric: string, labels = /^/): number {
  const lines = exposition.match(new RegExp(`^${metric}[{ ].*$`, 'gm')) ?? [];
  return sum(lines.filter((line) => labels.test(line)).map((line) => Number(line.slice(line.lastIndexOf(' ')))));
}
