import type { Measure, Results } from '../results.ts';
import { median } from '../statistics.ts';

/** One condition of a target. It is left out where a figure is missing. */
export interface Finding {
  text: string;
  holds: boolean;
}
export type Findings = (Finding | undefined)[];
export type Target = [work: string, target: string, findings: Findings];

export function finding(figures: number[], text: string, holds: boolean): Finding | undefined {
  return figures.some(Number.isNaN) ? undefined : { text, holds };
}

export function atLargest(results: Results, measure: Measure): { size: number; value: number } {
  const size = results.sizesOf(measure).at(-1) ?? 0;
  return { size, value: median(results.values(measure, size)) };
}
