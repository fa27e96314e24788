import { spawn } from 'node:child_process';
import { type Environment, UnreachableError } from '@tenantry/model';
import { TooLargeError } from './errors.ts';
import type { TransportSettings } from './transport.ts';

export interface GitOutput {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

const CONFIG = [
  // A larger file is streamed, and not held in memory.
  'core.bigFileThreshold=32m',
  'core.hooksPath=/dev/null',
  'fetch.unpackLimit=1',
  'fetch.writeCommitGraph=false',
  'gc.auto=0',
  'maintenance.auto=false',
];
const STRICT_SSH = 'ssh -o BatchMode=yes -o StrictHostKeyChecking=yes';
/** Our secrets, and what would point git at another repository, as it does inside a hook. */
const WITHHELD =
  /^(TENANTRY_|GIT_(DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|NAMESPACE|SHALLOW_FILE|QUARANTINE_PATH|.*OBJECT_DIR))/;

export function runGit(
  args: readonly string[],
  input: string,
  env: Environment,
  { gitdir, stallTimeoutMs, deadlineMs, maxBytes = Infinity, signal }: TransportSettings,
): Promise<GitOutput> {
  signal.throwIfAborted();
  // GIT_SSH_COMMAND wins over this setting by itself; GIT_SSH would not.
  const config = env.GIT_SSH ? CONFIG : [...CONFIG, `core.sshCommand=${STRICT_SSH}`];
  const child = spawn('git', [`--git-dir=${gitdir}`, ...config.flatMap((setting) => ['-c', setting]), ...args], {
    // With no terminal, ssh cannot prompt whatever its options, and it can be ended together with git.
    detached: true,
    env: {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => !WITHHELD.test(name))),
      GIT_ALLOW_PROTOCOL: 'ssh:file',
      GIT_TERMINAL_PROMPT: '0',
      SSH_ASKPASS_REQUIRE: 'never',
      LC_ALL: 'C',
    },
  });

  return new Promise((resolve, reject) => {
    const output = { stdout: '', stderr: '' };
    let bytes = 0;
    const stall = setTimeout(stop, stallTimeoutMs);
    const deadline = setTimeout(stop, deadlineMs);
    signal.addEventListener('abort', stop, { once: true });

    function stop(): void {
      try {
        if (child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
      } catch {
        // It has just ended by itself.
      }
      output.stderr = 'the server did not answer in time';
      child.stdout.destroy();
      child.stderr.destroy();
    }

    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text: string) => {
        output[name] += text;
        stall.refresh();
        if ((bytes += text.length) > maxBytes) stop();
      });
    }
    child.stdin.on('error', () => undefined).end(input);
    child.on('error', (cause) => {
      reject(new UnreachableError(`cannot run git: ${cause.message}; install it for SSH and local remotes`, { cause }));
    });
    child.on('close', (code) => {
      clearTimeout(stall);
      clearTimeout(deadline);
      signal.removeEventListener('abort', stop);
      if (signal.aborted) reject(signal.reason as Error);
      else if (bytes > maxBytes) reject(new TooLargeError());
      else resolve({ ok: code === 0, ...output });
    });
  });
}
