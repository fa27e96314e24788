import { createHash } from 'node:crypto';
import { existsSync, lstatSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, readdir, rm, symlink } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { type Environment, specsOf } from './pins.ts';

/** A link that exists only once exactly these pins are fully installed. */
export function prefixOf(cache: string, environment: Environment): string {
  const linked = environment.link ? [prefixOf(cache, environment.link.to.environment)] : [];
  const identity = [process.platform, process.arch, cache, ...specsOf(environment), ...linked].join('\n');
  return join(cache, `${environment.name}-${createHash('sha256').update(identity).digest('hex').slice(0, 12)}`);
}

/**
 * Conda prefixes cannot be moved, so each attempt fills a directory of its own and then publishes it with one atomic
 * link. That needs no lock, and an interrupted attempt is never mistaken for a finished one.
 */
export async function install(
  cache: string,
  environment: Environment,
  fill: (prefix: string) => Promise<void>,
): Promise<void> {
  const link = prefixOf(cache, environment);
  await mkdir(cache, { recursive: true });
  await removeAbandonedAttempts(cache);
  const attempt = await mkdtemp(`${link}.${process.pid}.`);
  try {
    await chmod(attempt, 0o755);
    await fill(join(attempt, 'env'));
    // Only a dangling link is removed: where there is none, another process may be about to publish its own.
    if (lstatSync(link, { throwIfNoEntry: false }) && !existsSync(link)) await rm(link, { force: true });
    await symlink(join(basename(attempt), 'env'), link);
  } catch (cause) {
    await rm(attempt, { recursive: true, force: true });
    const anotherProcessFinished = existsSync(link);
    if (anotherProcessFinished) return;
    throw new Error(`Could not install ${specsOf(environment).join(' ')}: ${String(cause)}`, { cause });
  }
}

async function removeAbandonedAttempts(cache: string): Promise<void> {
  for (const name of await readdir(cache)) {
    const [, link, pid] = /^(.+)\.(\d+)\.\w+$/.exec(name) ?? [];
    if (link === undefined || isRunning(Number(pid)) || existsSync(join(cache, link))) continue;
    await rm(join(cache, name), { recursive: true, force: true });
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
