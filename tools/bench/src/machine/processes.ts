import { readdirSync, readFileSync } from 'node:fs';

/** Linux shows this rate in /proc whatever the kernel's own. */
const TICKS_PER_SECOND = 100;

export interface RunningProcess {
  pid: number;
  parent: number;
  /** The program's name, cut to 15 characters. */
  name: string;
  ownSeconds: number;
  /** Of the children that have ended. */
  reapedSeconds: number;
}

export function listProcesses(): RunningProcess[] {
  return readdirSync('/proc').flatMap((pid) => {
    const [, name, rest] = (/^\d+$/.test(pid) && /\((.*)\) (.*)/s.exec(readIfThere(`/proc/${pid}/stat`))) || [];
    if (name === undefined || rest === undefined) return [];
    const fields = rest.split(' ').map(Number);
    const seconds = (index: number): number => ((fields[index] ?? 0) + (fields[index + 1] ?? 0)) / TICKS_PER_SECOND;
    return [{ pid: Number(pid), parent: fields[1] ?? 0, name, ownSeconds: seconds(11), reapedSeconds: seconds(13) }];
  });
}

export function descendantsOf(pid: number, all: readonly RunningProcess[]): RunningProcess[] {
  return all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendantsOf(child.pid, all)]);
}

/** The resident set now, or at its largest so far. */
export function residentMiB(pid: number, field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readIfThere(`/proc/${pid}/status`))?.[1] ?? 0) / 1024;
}

/** A page that several processes share is divided among them. */
export function proportionalMiB(pid: number): number {
  return Number(/^Pss:\s*(\d+)/m.exec(readIfThere(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0) / 1024;
}

function readIfThere(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
