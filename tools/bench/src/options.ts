import { resolve } from 'node:path';
import { parseArgs } from 'node:util';

/** In the order in which they run. `restart` and `urgent-sweep` start the service again, and those after them have their own. */
const SCENARIOS = [
  'onboard',
  'helmfile',
  'flavor-apply',
  'by-hand',
  'change',
  'preview',
  'idle',
  'flavor',
  'urgent-preview',
  'memory',
  'restart',
  'urgent-sweep',
  'releases',
  'workers',
  'pulls',
  'history',
  'large-file',
  'sources',
  'operator',
] as const;
export type ScenarioName = (typeof SCENARIOS)[number];

export interface Options {
  only: ScenarioName[];
  /** Ascending. */
  sizes: number[];
  /** Replaces each scenario's own number of runs. */
  runs: number | undefined;
  /** How many the memory is followed over. */
  syncs: number;
  /** How many pull requests are open. */
  pulls: number;
  historyMb: number;
  historyCommits: number;
  fileMb: number;
  /** How many teams have a repository of their own. */
  sources: number;
  /** How many the operator reconciles. */
  objects: number;
  chart: string | undefined;
  values: string | undefined;
  cpuProf: string | undefined;
  out: string | undefined;
}

const FLAGS = {
  only: { type: 'string', default: SCENARIOS.join() },
  sizes: { type: 'string', default: '10,100,1000,5000' },
  runs: { type: 'string' },
  syncs: { type: 'string', default: '2000' },
  pulls: { type: 'string', default: '300' },
  'history-mb': { type: 'string', default: '1000' },
  'history-commits': { type: 'string', default: '50000' },
  'file-mb': { type: 'string', default: '200' },
  sources: { type: 'string', default: '200' },
  objects: { type: 'string', default: '30' },
  chart: { type: 'string' },
  values: { type: 'string' },
  'cpu-prof': { type: 'string' },
  out: { type: 'string' },
} as const;

/** Paths are relative to `cwd`. */
export function parseOptions(args: string[], cwd: string): Options {
  const { values } = parseArgs({ args, options: FLAGS });
  const path = (given: string | undefined): string | undefined => given && resolve(cwd, given);
  const only = values.only.split(',');
  const unknown = only.find((name) => !SCENARIOS.some((known) => known === name));
  if (unknown !== undefined) throw new Error(`--only has no scenario "${unknown}"; use ${SCENARIOS.join(', ')}`);
  return {
    only: SCENARIOS.filter((name) => only.includes(name)),
    sizes: [...new Set(values.sizes.split(',').map((size) => count('sizes', size)))].sort((a, b) => a - b),
    runs: values.runs === undefined ? undefined : count('runs', values.runs),
    syncs: count('syncs', values.syncs),
    pulls: count('pulls', values.pulls),
    historyMb: count('history-mb', values['history-mb']),
    historyCommits: count('history-commits', values['history-commits']),
    fileMb: count('file-mb', values['file-mb']),
    sources: count('sources', values.sources),
    objects: count('objects', values.objects),
    chart: path(values.chart),
    values: path(values.values),
    cpuProf: path(values['cpu-prof']),
    out: path(values.out),
  };
}

function count(flag: string, text: string): number {
  if (!/^[1-9]\d{0,4}$/.test(text)) throw new Error(`--${flag} takes whole numbers from 1 to 99999, not "${text}"`);
  return Number(text);
}
