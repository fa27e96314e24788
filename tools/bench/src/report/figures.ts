import type { RequestCounts } from '../cluster/requests.ts';
import { type CpuSeconds, PARTS } from '../machine/usage.ts';

export function duration(milliseconds: number): string {
  if (milliseconds < 1000) return `${milliseconds.toFixed(0)} ms`;
  return `${(milliseconds / 1000).toFixed(milliseconds < 10_000 ? 2 : 1)} s`;
}

export function times(ratio: number): string {
  return `${ratio.toFixed(2)}×`;
}

export function describeCpu(cpu: CpuSeconds): string {
  const used = PARTS.filter((part) => cpu[part] >= 0.005);
  return used.map((part) => `${part} ${cpu[part].toFixed(2)}`).join(', ') || 'none';
}

export function describeRequests({ reads, writes, dryRuns }: RequestCounts): string {
  return `${reads} reads, ${writes} writes, ${dryRuns} dry-runs`;
}
