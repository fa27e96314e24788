import { readdirSync, readFileSync } from 'node:fs';

/** The warm interpreters that were started with this temp directory, and all their forks. */
export function warmProcessesIn(directory: string): { pid: number; parent: number }[] {
  return readdirSync('/proc').flatMap((name) => {
    try {
      const script = readFileSync(`/proc/${name}/cmdline`, 'utf8').split('\0').at(-3) ?? '';
      if (!script.startsWith(`${directory}/`) || !script.endsWith('/warm.py')) return [];
      return {
        pid: Number(name),
        parent: Number(/PPid:\s*(\d+)/.exec(readFileSync(`/proc/${name}/status`, 'utf8'))?.[1]),
      };
    } catch {
      return [];
    }
  });
}
