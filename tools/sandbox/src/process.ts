import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import { eventually } from './eventually.ts';

export interface ProcessOptions {
  readonly cwd?: string;
  /** The whole environment. The default is this process's. */
  readonly env?: NodeJS.ProcessEnv;
  readonly uid?: number;
  readonly gid?: number;
  readonly onOutput?: (text: string) => void;
}

export interface ProcessExit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
}

export interface SandboxProcess {
  readonly pid: number;
  readonly exited: Promise<ProcessExit>;
  /** The latest few megabytes of standard output and standard error, interleaved. */
  output(): string;
  signal(signal: NodeJS.Signals): void;
  /** Like `eventually`, but fails at once if the process ends, and its error shows the process's output. */
  waitUntil(ready: () => unknown): Promise<void>;
  /** Sends the signal (SIGTERM by default), and SIGKILL if the process is still there after 30 seconds. */
  stop(signal?: NodeJS.Signals): Promise<ProcessExit>;
}

const outputLimit = 4_000_000;
const gracePeriodMs = 30_000;

/**
 * The shell becomes the program, and leaves a watchdog in its process group. The watchdog kills the group when
 * descriptor 3 closes, which the kernel does for us even if we are killed. Arguments are never parsed by the shell.
 */
const supervisor = '(read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** Starts a program that cannot outlive this process, and whose children cannot outlive it. */
export function startProcess(
  command: string,
  args: readonly string[] = [],
  { onOutput, ...options }: ProcessOptions = {},
): SandboxProcess {
  const child = spawn('/bin/sh', ['-c', supervisor, 'sandbox', command, ...args], {
    ...options,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  });
  let output = '';
  let ended = false;
  const record = (text: string): void => {
    output += text;
    if (output.length > 2 * outputLimit) output = output.slice(-outputLimit);
    onOutput?.(text);
  };
  child.on('error', (error) => record(error.message));
  if (child.pid === undefined) throw new Error(`Could not start ${command} in ${options.cwd ?? process.cwd()}.`);
  child.stdout?.setEncoding('utf8').on('data', record);
  child.stderr?.setEncoding('utf8').on('data', record);
  child.once('exit', () => {
    child.stdio[3]?.destroy();
    // A descendant that left the process group may hold the output open for ever.
    setTimeout(() => child.stdio.forEach((stream) => stream?.destroy()), 5_000).unref();
  });
  const exited = new Promise<ProcessExit>((resolve) => {
    child.once('close', (code, signal) => {
      ended = true;
      resolve({ code, signal });
    });
  });

  return {
    pid: child.pid,
    exited,
    output: () => output,
    signal: (signal) => void child.kill(signal),
    async waitUntil(ready) {
      try {
        await eventually(() => ended || ready());
      } catch (cause) {
        throw new Error(`${basename(command)} did not get ready: ${String(cause)}\n${output.slice(-4_000)}`, { cause });
      }
      if (ended) throw new Error(`${basename(command)} ended early:\n${output.slice(-4_000)}`);
    },
    async stop(signal = 'SIGTERM') {
      child.kill(signal);
      const timer = setTimeout(() => child.kill('SIGKILL'), gracePeriodMs);
      return exited.finally(() => clearTimeout(timer));
    },
  };
}
