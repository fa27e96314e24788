import { spawn } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { SUPERVISOR, SUPERVISOR_FILES } from './assets.ts';
import type { Variables } from './environment.ts';
import { notInstalled } from './installation.ts';
import type { Sandbox } from './sandbox.ts';

const NOT_FOUND = 127;
const LONGEST_OUTPUT = 4_000_000;
const DRAIN_MS = 5000;

export interface Launcher {
  python: string;
  /** Holds the supervisor. Ansible cannot write to it. */
  directory: string;
  sandbox: Sandbox | undefined;
  signal: AbortSignal;
}

export interface Command {
  program: string;
  args: readonly string[];
  cwd: string;
  env: Variables;
  /** Gets each line that is written to file descriptor 3. */
  onEvent?: (line: string) => void;
  /** A quicker way to a supervisor than starting one. It is given a directory that Ansible cannot reach. */
  warm?: { fork(directory: string, signal: AbortSignal): Promise<Supervisor | undefined> };
}

/** A process that runs python/supervise.py, and waits for its job. */
export interface Supervisor {
  input: Writable;
  stdout: Readable;
  stderr: Readable;
  events: Readable;
  exited: Promise<number>;
}

export interface Exit {
  code: number;
  stdout: string;
  stderr: string;
}

export async function installSupervisor(directory: string): Promise<void> {
  for (const [name, text] of Object.entries(SUPERVISOR_FILES)) await writeFile(join(directory, name), text);
}

/** The launcher, for programs that may also use these paths. They must hold no symlink. */
export function allowing(launcher: Launcher, { read = [], write = [] }: Partial<Sandbox>): Launcher {
  const { sandbox } = launcher;
  return { ...launcher, sandbox: sandbox && { read: [...sandbox.read, ...read], write: [...sandbox.write, ...write] } };
}

/**
 * The one way to start a program that sees a repository's files. Settles only once the program and all that it started
 * are gone. An abort kills them, and rejects.
 */
export async function runProgram({ python, directory, sandbox, signal }: Launcher, command: Command): Promise<Exit> {
  signal.throwIfAborted();
  const { program, args, cwd, env, onEvent } = command;
  const supervisor = (await command.warm?.fork(directory, signal)) ?? startSupervisor(python, directory);
  const { input, events } = supervisor;
  const outputs = [supervisor.stdout, supervisor.stderr, events];
  input.on('error', () => undefined);
  const stdout = collect(supervisor.stdout);
  const stderr = collect(supervisor.stderr);
  createInterface({ input: events }).on('line', (line) => onEvent?.(line));

  // The supervisor kills everything when its input closes, which also happens when we die.
  const stop = (): void => void input.destroy();
  signal.addEventListener('abort', stop, { once: true });
  if (signal.aborted) stop();
  else input.write(`${JSON.stringify({ command: [program, ...args], cwd, env, sandbox })}\n`);
  const code = await supervisor.exited.finally(() => {
    signal.removeEventListener('abort', stop);
    stop();
  });
  // A process that could not be killed may hold the pipes open.
  const drain = setTimeout(() => outputs.forEach((stream) => stream.destroy()), DRAIN_MS);
  await Promise.allSettled(outputs.map((stream) => finished(stream, { writable: false })));
  clearTimeout(drain);

  signal.throwIfAborted();
  if (code === NOT_FOUND) throw notInstalled(program);
  return { code, stdout: stdout(), stderr: stderr() };
}

function startSupervisor(python: string, directory: string): Supervisor {
  const child = spawn(python, ['-B', '-S', join(directory, SUPERVISOR)], {
    cwd: directory,
    // A watch sets variables, and LD_PRELOAD would run its code before the sandbox closes.
    env: {},
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
  });
  const exited = new Promise<number>((resolve, reject) => {
    child.on('error', reject).on('exit', (status) => resolve(status ?? 1));
  });
  return { input: child.stdin, stdout: child.stdout, stderr: child.stderr, events: child.stdio[3] as Readable, exited };
}

/** Of a long output it keeps the end, where errors are. */
function collect(stream: Readable): () => string {
  let text = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    text += chunk;
    if (text.length > 2 * LONGEST_OUTPUT) text = text.slice(text.indexOf('\n', LONGEST_OUTPUT) + 1 || text.length);
  });
  return () => text;
}
