import type { RequestCounts } from './cluster/requests.ts';
import type { CpuSeconds } from './machine/usage.ts';

/** All that is measured, with its unit. */
export const MEASURES = {
  'onboard: Tenantry': 'ms',
  'onboard: floor': 'ms',
  'onboard: Helm': 'ms',
  'onboard: helmfile': 'ms',
  'onboard: Releases': 'ms',
  'onboard: 1 worker': 'ms',
  'onboard: 2 workers': 'ms',
  'onboard: 4 workers': 'ms',
  'workers: round trip': 'ms',
  'workers: with no apply job': '',
  'flavor edit: Tenantry': 'ms',
  'flavor edit: floor': 'ms',
  'one change': 'ms',
  'one preview': 'ms',
  'one change of a Release': 'ms',
  'one preview of a Release': 'ms',
  'each of many syncs': 'ms',
  'restart: ready': 'ms',
  'restart: renders': '',
  'restart: Helm starts': '',
  'restart: Helm starts to render': '',
  'restart: writes': '',
  'restart: Lease writes': '',
  'one helm upgrade': 'ms',
  'one git fetch': 'ms',
  'flavor preview': 'ms',
  'helm template for each': 'ms',
  'unrelated commit: renders': '',
  'unrelated commit: writes': '',
  'idle poll: renders': '',
  'idle poll: writes': '',
  'Lease renewals meanwhile': '',
  'merge with no preview': 'ms',
  'merge behind a preview': 'ms',
  'rest of the preview': 'ms',
  'merge with no sweep': 'ms',
  'merge behind a sweep': 'ms',
  'rest of the sweep': 'ms',
  'serve: start': 'ms',
  'serve: peak after onboarding': 'MiB',
  'serve: peak': 'MiB',
  'serve: after each sync': 'MiB',
  'merge: applied': 'ms',
  'merge: its status': 'ms',
  'merge: requests': '',
  'merge: writes to other pull requests': '',
  "merges: share of GitHub's nearest limit": '%',
  'idle hour with webhooks': '',
  'idle hour without webhooks': '',
  'first sync with no history': 'ms',
  'first sync with a large history': 'ms',
  'first sync with a long history': 'ms',
  'peak with no history': 'MiB',
  'peak with a large history': 'MiB',
  'peak with a long history': 'MiB',
  'MB of history': '',
  'commits of history': '',
  'MB of the large file': '',
  'peak with a large file': 'MiB',
  'idle sources: share of a core': '%',
  'idle sources: requests for each in a poll': '',
  'idle sources: memory': 'MiB',
  'commit to a source': 'ms',
  'commit to a source: requests to others': '',
  'operator: Tenantry': 'ms',
  'operator: ansible-playbook': 'ms',
  'operator: Tenantry, peak': 'MiB',
  'operator: ansible-playbook, peak': 'MiB',
} as const;
export type Measure = keyof typeof MEASURES;

export interface Series {
  measure: Measure;
  size: number;
  values: number[];
}

export interface Phase {
  name: string;
  size: number;
  seconds: number;
  /** On the monotonic clock, in microseconds, as a CPU profile has it. */
  startedAt: number;
  cpu: CpuSeconds;
  /** `serve` alone, and every process of the contender together. */
  peakMiB: { service: number; all: number };
  requests: RequestCounts;
}

export class Results {
  readonly series: Series[] = [];
  readonly phases: Phase[] = [];
  /** Comparisons of a contender's objects with the floor's that found them equal. */
  readonly sameObjects: { contender: string; size: number; objects: number }[] = [];
  readonly failures: { name: string; size: number; message: string }[] = [];

  add(measure: Measure, size: number, value: number): void {
    const known = this.series.find((series) => series.measure === measure && series.size === size);
    if (known) known.values.push(value);
    else this.series.push({ measure, size, values: [value] });
  }

  values(measure: Measure, size: number): number[] {
    return this.series.find((series) => series.measure === measure && series.size === size)?.values ?? [];
  }

  /** Ascending. */
  sizesOf(measure: Measure): number[] {
    return this.series.flatMap((series) => (series.measure === measure ? [series.size] : [])).sort((a, b) => a - b);
  }
}
