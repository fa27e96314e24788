import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  type AnsibleRelease,
  digestOf,
  formatDuration,
  LONGEST_TIMER_MS,
  memoized,
  UnreachableError,
} from '@tenantry/model';
import pLimit from 'p-limit';
import { checkContent } from './check.ts';
import { digestOfInstalled } from './collections.ts';
import { inheritedVariables, withOwnVariables } from './environment.ts';
import { findInstallation, type Installation } from './installation.ts';
import type { Job } from './prepare.ts';
import { createPrivateDirectory } from './private-directory.ts';
import { allowing, installSupervisor } from './process.ts';
import { createRequirementsCache } from './requirements.ts';
import { runPlaybook, TimeUp } from './run.ts';
import { requireSandbox, sandboxOf } from './sandbox.ts';
import { inTurn } from './turns.ts';
import type { Ansible, AnsibleOptions, RunRequest } from './types.ts';
import { WarmInterpreter } from './warm.ts';
import { createWorkspace } from './workspace.ts';

const CHECK_TIMEOUT_MS = 10 * 60_000;

type JobRequest = Pick<RunRequest, 'content' | 'timeoutMs' | 'env'> & { signal?: AbortSignal };

/** Touches nothing until it is used, so a repository without plays needs no Ansible. */
export function createAnsible(options: AnsibleOptions): Ansible {
  const tempRoot = options.env.TMPDIR || tmpdir();
  const slots = pLimit(options.concurrency ?? availableParallelism());
  const requirements = createRequirementsCache(options.dataDir, tempRoot);
  const jobs = new Map<AbortController, Promise<unknown>>();
  const interpreters = new Map<string, WarmInterpreter>();
  let closed: Error | undefined;
  const found = new Map<AnsibleRelease | undefined, Promise<Installation>>();

  /** A failure is not kept: Ansible may be installed later. */
  async function installed(release: AnsibleRelease | undefined): Promise<Installation> {
    const search =
      found.get(release) ??
      findInstallation(inheritedVariables(options), tempRoot, { release }).catch((error: unknown) => {
        found.delete(release);
        throw error;
      });
    found.set(release, search);
    const installation = await search;
    requireSandbox(installation, options.env);
    return installation;
  }

  const installedDigestOf = memoized((each: Installation) => digestOfInstalled(inheritedVariables(options), each));

  function warmInterpreterOf({ python }: Installation): WarmInterpreter {
    const warm = interpreters.get(python) ?? new WarmInterpreter(python, inheritedVariables(options), tempRoot);
    interpreters.set(python, warm);
    return warm;
  }

  async function perform<T>(request: JobRequest, stop: AbortController, work: (job: Job) => Promise<T>): Promise<T> {
    const { content, timeoutMs, env } = request;
    const installation = await installed(content.release);
    const directory = await createPrivateDirectory(tempRoot);
    const timer = setTimeout(() => stop.abort(new TimeUp()), Math.min(timeoutMs, LONGEST_TIMER_MS));
    try {
      await installSupervisor(directory.path);
      const workspace = await createWorkspace(join(directory.path, 'run'), content);
      const sandbox = sandboxOf(installation, options, tempRoot);
      const launcher = { python: installation.python, directory: directory.path, sandbox, signal: stop.signal };
      return await work({
        content,
        installation,
        requirements,
        warm: warmInterpreterOf(installation),
        workspace,
        launcher: allowing(launcher, { write: [workspace.root] }),
        inherited: withOwnVariables({ ...inheritedVariables(options), PATH: installation.path }, env),
      });
    } finally {
      clearTimeout(timer);
      await directory.remove();
    }
  }

  async function schedule<T>(request: JobRequest, work: (job: Job) => Promise<T>): Promise<T> {
    const { signal } = request;
    if (closed) throw closed;
    signal?.throwIfAborted();
    const stop = new AbortController();
    const abort = (): void => stop.abort(signal?.reason);
    signal?.addEventListener('abort', abort, { once: true });
    const done = inTurn(slots, stop.signal, () => perform(request, stop, work));
    jobs.set(stop, done);
    try {
      return await done;
    } finally {
      jobs.delete(stop);
      signal?.removeEventListener('abort', abort);
    }
  }

  return {
    async version(release) {
      return (await installed(release)).version;
    },
    async digestOf({ release }) {
      const settings = Object.entries(options.env).filter(([name]) => name.startsWith('ANSIBLE_'));
      const installation = await installed(release);
      return digestOf([installation.version, installedDigestOf(installation), Object.fromEntries(settings)]);
    },
    run(request, { signal, onLine } = {}) {
      const secrets = [...request.secrets, ...(options.secrets ?? [])];
      return schedule({ ...request, signal }, (job) => runPlaybook(job, { ...request, secrets }, onLine));
    },
    async check(content, { lint }) {
      try {
        return { problems: await schedule({ content, timeoutMs: CHECK_TIMEOUT_MS }, (job) => checkContent(job, lint)) };
      } catch (error) {
        if (!(error instanceof TimeUp)) throw error;
        throw new UnreachableError(`Ansible did not finish its check in ${formatDuration(CHECK_TIMEOUT_MS)}.`);
      }
    },
    async close() {
      closed ??= new UnreachableError('Ansible was stopped, as Tenantry is shutting down.');
      for (const stop of jobs.keys()) stop.abort(closed);
      await Promise.allSettled([...jobs.values(), ...found.values()]);
      await Promise.all([requirements, ...interpreters.values()].map((each) => each.close()));
    },
  };
}
