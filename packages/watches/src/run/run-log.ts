import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { WatchTask } from './task.ts';

/** Saves a run's redacted lines as `<unit>/<namespace>_<name>_<uid>/<time>.log`, and drops all but the last `kept`. */
export async function saveLog(root: string, task: WatchTask, lines: readonly string[], kept: number): Promise<void> {
  const { namespace = '', name, uid } = task.object;
  const directory = join(root, fileName(task.unit), [namespace, name, uid].map(fileName).join('_'));
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const file = `${new Date().toISOString().replaceAll(':', '')}.log`;
  await writeFile(join(directory, file), `${lines.join('\n')}\n`, { mode: 0o600 });
  const newestFirst = (await readdir(directory))
    .filter((entry) => entry.endsWith('.log'))
    .sort()
    .reverse();
  await Promise.all(newestFirst.slice(kept).map((old) => rm(join(directory, old), { force: true })));
}

function fileName(text: string): string {
  return text.replace(/[^\w.-]|^\./g, '-').slice(0, 120);
}
