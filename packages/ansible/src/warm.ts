import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { constants, openSync } from 'node:fs';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { Socket } from 'node:net';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { WARM_FILES, WARM_INTERPRETER } from './assets.ts';
import type { Variables } from './environment.ts';
import { createPrivateDirectory } from './private-directory.ts';
import type { Supervisor } from './process.ts';

const IDLE_MS = 60_000;
/** Each order is answered with one byte. */
const DONE = 1;
/** What Python and its libraries read as they start. Every run has these, and none of them is a credential. */
const OF_PYTHON = /^(LANG|LANGUAGE|LC_[A-Z]+|PYTHON[A-Z]+|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE)$/;

/** A Python that has imported what runs need, and forks for each. It starts when first asked, and ends when idle. */
export class WarmInterpreter {
  #process: Promise<WarmProcess> | undefined;
  #stopping: Promise<unknown> = Promise.resolve();
  #users = 0;
  #idle: NodeJS.Timeout | undefined;

  constructor(
    private readonly python: string,
    private readonly inherited: Variables,
    private readonly tempRoot: string,
  ) {}

  /** Its pipes lie below `directory`. Undefined if no fork could be had. */
  async fork(directory: string, signal: AbortSignal): Promise<Supervisor | undefined> {
    // Elsewhere, system libraries do not survive a fork.
    if (process.platform !== 'linux') return undefined;
    clearTimeout(this.#idle);
    this.#users++;
    const started = (this.#process ??= this.#start());
    const supervisor = await started.then((warm) => forkSupervisor(warm, directory, signal)).catch(() => undefined);
    void Promise.resolve(supervisor?.exited).then(() => {
      if (--this.#users === 0) this.#idle = setTimeout(() => void this.close(), IDLE_MS).unref();
    });
    if (!supervisor) signal.throwIfAborted();
    return supervisor;
  }

  #start(): Promise<WarmProcess> {
    const started = startWarmProcess(this.python, this.inherited, this.tempRoot);
    const forget = (): unknown => this.#process === started && this.close();
    void started.then(({ ended }) => ended).then(forget, forget);
    return started;
  }

  async close(): Promise<void> {
    this.#stopping = Promise.allSettled([this.#stopping, this.#process?.then((warm) => warm.stop())]);
    this.#process = undefined;
    await this.#stopping;
  }
}

interface WarmProcess {
  ended: Promise<void>;
  /** Rejects if it fails, or the process ends first. */
  order(order: 'make-pipes' | 'fork', directory: string, signal: AbortSignal): Promise<void>;
  stop(): Promise<void>;
}

async function startWarmProcess(python: string, inherited: Variables, tempRoot: string): Promise<WarmProcess> {
  const home = await createPrivateDirectory(tempRoot);
  for (const [name, source] of Object.entries(WARM_FILES)) await writeFile(join(home.path, name), source);
  const env = Object.fromEntries(Object.entries(inherited).filter(([name]) => OF_PYTHON.test(name)));
  // Python would choose that mode where no locale is set, but a module inherits one from Ansible.
  const utf8 = env.PYTHONUTF8 ? [] : ['-X', 'utf8=0'];
  const child: ChildProcessByStdio<Writable, Readable, Readable> = spawn(
    python,
    ['-B', ...utf8, join(home.path, WARM_INTERPRETER), JSON.stringify(env)],
    // Without HOME, Python would look for packages in our account's.
    {
      cwd: home.path,
      env: { ...env, HOME: join(home.path, 'home') },
      detached: true,
      // Python notes at its start that /dev/null can seek, and Ansible would then try that on a fork's pipe.
      stdio: ['pipe', 'pipe', 'pipe'],
    },
  );
  const ended = new Promise<void>((resolve) => child.on('error', () => resolve()).on('exit', () => resolve()));
  const waiting: ((isDone: boolean) => void)[] = [];
  let isAlive = true;
  void ended.then(() => {
    isAlive = false;
    for (const answer of waiting.splice(0)) answer(false);
  });
  child.stderr.resume();
  child.stdin.on('error', () => undefined);
  child.stdout.on('data', (answers: Buffer) => answers.forEach((byte) => waiting.shift()?.(byte === DONE)));

  return {
    ended,
    async order(order, directory, signal) {
      const isDone = await new Promise<boolean>((resolve) => {
        if (!isAlive || signal.aborted) {
          resolve(false);
          return;
        }
        signal.addEventListener('abort', () => resolve(false), { once: true });
        waiting.push(resolve);
        child.stdin.write(`${JSON.stringify([order, directory])}\n`);
      });
      if (!isDone) throw new Error(`the warm interpreter did not ${order}`);
    },
    async stop() {
      child.kill('SIGKILL');
      await ended;
      await home.remove();
    },
  };
}

/** Named pipes, because the sandbox keeps runs from opening them. Older kernels would let a run connect to a socket. */
async function forkSupervisor(warm: WarmProcess, parent: string, signal: AbortSignal): Promise<Supervisor> {
  const directory = await mkdtemp(join(parent, 'pipes-'));
  await warm.order('make-pipes', directory, signal);
  const opened: Socket[] = [];
  function open(name: string, writable = false): Socket {
    // Opening a pipe only to write fails while it has no reader.
    const fd = openSync(
      join(directory, name),
      (writable ? constants.O_RDWR : constants.O_RDONLY) | constants.O_NONBLOCK,
    );
    const socket = new Socket({ fd, readable: !writable, writable });
    opened.push(socket);
    return socket;
  }
  try {
    const pipes = {
      input: open('input', true),
      stdout: open('stdout'),
      stderr: open('stderr'),
      events: open('events'),
    };
    const code = open('code');
    await warm.order('fork', directory, signal);
    return {
      ...pipes,
      exited: text(code).then(
        (said) => Number(said || 1),
        () => 1,
      ),
    };
  } catch (error) {
    for (const socket of opened) socket.destroy();
    throw error;
  }
}
