import { PARTS } from '../machine/usage.ts';
import { MEASURES, type Phase, type Results, type Series } from '../results.ts';
import { median, summarise } from '../statistics.ts';
import type { Verdict } from './verdicts.ts';
import { duration } from './figures.ts';

export function markdownOf(results: Results, verdicts: Verdict[], conditions: Record<string, string>): string {
  const order = Object.keys(MEASURES);
  const series = results.series.toSorted((a, b) => order.indexOf(a.measure) - order.indexOf(b.measure));
  const same = new Set(
    results.sameObjects.map(({ contender, size, objects }) => `${contender} at ${size} (${objects})`),
  );
  const phaseHead = ['Phase', 'Tenants', 'Time', ...PARTS, 'MiB, serve', 'MiB, all', 'Reads', 'Writes', 'Dry-runs'];
  const sections = {
    Conditions: Object.entries(conditions)
      .map(([name, value]) => `- ${name}: ${value}`)
      .join('\n'),
    'CPU seconds, peak memory and requests (medians)': table(phaseHead, phaseRows(results.phases)),
    Measurements: table(['Measure', 'Size', 'Median', 'Least', 'Most', 'Runs'], series.map(seriesRow)),
    'Same objects as the floor, or as ansible-playbook': [...same].join(', '),
    Targets: table(
      ['Work', 'Target', 'Measured', 'Verdict'],
      verdicts
        .filter(({ measured }) => measured)
        .map(({ work, target, measured, verdict }) => [work, target, measured, verdict]),
    ),
    Failures: results.failures
      .map(({ name, size, message }) => `- ${name} at ${size}: ${message.split('\n')[0] ?? ''}`)
      .join('\n'),
  };
  return Object.entries(sections)
    .flatMap(([title, text]) => (text ? `## ${title}\n\n${text}\n` : []))
    .join('\n');
}

function seriesRow({ measure, size, values }: Series): string[] {
  const { median: middle, least, most, runs } = summarise(values);
  const unit = MEASURES[measure];
  const show = (value: number): string => (unit === 'ms' ? duration(value) : `${value.toFixed(0)} ${unit}`.trim());
  return [measure, String(size), ...[middle, least, most].map(show), String(runs)];
}

function phaseRows(phases: readonly Phase[]): string[][] {
  const isLike = (a: Phase) => (b: Phase) => a.name === b.name && a.size === b.size;
  return phases
    .filter((phase) => phases.find(isLike(phase)) === phase)
    .map((first) => {
      const of = (figure: (phase: Phase) => number): number => median(phases.filter(isLike(first)).map(figure));
      return [
        first.name,
        String(first.size),
        duration(of(({ seconds }) => seconds * 1000)),
        ...PARTS.map((part) => of(({ cpu }) => cpu[part]).toFixed(2)),
        ...(['service', 'all'] as const).map((whose) => of(({ peakMiB }) => peakMiB[whose]).toFixed(0)),
        ...(['reads', 'writes', 'dryRuns'] as const).map((kind) => of(({ requests }) => requests[kind]).toFixed(0)),
      ];
    });
}

function table(head: string[], rows: string[][]): string {
  if (rows.length === 0) return '';
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
