import { readFileSync } from 'node:fs';
import { inMebibytes, LIMITS } from '@tenantry/model';

const EVERY_MS = 50;

export const TOO_MUCH_OUTPUT = `its output is larger than ${inMebibytes(LIMITS.renderOutputBytes)}`;
export const TOO_MUCH_MEMORY = `it needs more than ${inMebibytes(LIMITS.renderMemoryBytes)} of memory`;
/** Has a Go program collect its garbage before that is held against it. */
export const GO_MEMORY = { GOMEMLIMIT: String(LIMITS.renderMemoryBytes / 2) };

interface Running {
  pid?: number;
  kill(signal: 'SIGKILL'): unknown;
}

/** Awaits a process, and ends it if it grows past the limit: then there is no result. Only Linux tells its size. */
export async function withinMemory<Result>(running: Promise<Result> & Running): Promise<Result | undefined> {
  const watch = { isOver: false };
  const timer = setInterval(() => {
    if (residentBytes(running) <= LIMITS.renderMemoryBytes) return;
    watch.isOver = true;
    running.kill('SIGKILL');
  }, EVERY_MS);
  try {
    const result = await running;
    return watch.isOver ? undefined : result;
  } finally {
    clearInterval(timer);
  }
}

function residentBytes({ pid = 0 }: Running): number {
  try {
    return Number(/^VmRSS:\s*(\d+) kB/m.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))?.[1] ?? 0) * 1024;
  } catch {
    return 0;
  }
}
