export interface Summary {
  median: number;
  least: number;
  most: number;
  runs: number;
}

/** NaN for no values. */
export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export function summarise(values: readonly number[]): Summary {
  return { median: median(values), least: Math.min(...values), most: Math.max(...values), runs: values.length };
}

/** The last fifth's median over the second fifth's. The first fifth is left out as warming up. */
export function rise(course: readonly number[]): number {
  const fifth = Math.floor(course.length / 5);
  return median(course.slice(course.length - fifth)) / median(course.slice(fifth, 2 * fifth));
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
