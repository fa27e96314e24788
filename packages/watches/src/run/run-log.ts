import { mkdir, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { WatchTask } from './task.ts';

const IDLE_MS = 30 * 24 * 60 * 60 * 1000;

/** Saves a run's redacted lines as `<unit>/<namespace>_<name>_<uid>/<time>.log`, and drops all but the last `kept`. */
export async function saveLog(root: string, task: WatchTask, lines: readonly string[], kept: number): Promise<void> {
  const { namespace = '', name, uid } = task.object;
  const directory = join(root, fileName(task.unit), [namespace, name, uid].map(fileName).join('_'));
  const isNew = (await mkdir(directory, { recursive: true, mode: 0o700 })) !== undefined;
  const file = `${new Date().toISOString().replaceAll(':', '')}.log`;
  await writeFile(join(directory, file), `${lines.join('\n')}\n`, { mode: 0o600 });
  const newestFirst = (await readdir(directory))
    .filter((entry) => entry.endsWith('.log'))
    .sort()
    .reverse();
  await Promise.all(newestFirst.slice(kept).map((old) => rm(join(directory, old), { force: true })));
  if (isNew) await dropIdleObjects(dirname(directory));
}

/** No worker hears that an object is gone, so its logs go by their age. */
async function dropIdleObjects(unitDirectory: string): Promise<void> {
  for (const name of await readdir(unitDirectory)) {
    const directory = join(unitDirectory, name);
    // Another run may have dropped it since the listing.
    const stats = await stat(directory).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > IDLE_MS) await rm(directory, { recursive: true, force: true });
  }
}

function fileName(text: string): string {
  return text.replace(/[^\w.-]|^\./g, '-').slice(0, 120);
}
