import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnreachableError } from '@tenantry/model';

/** A socket's whole path has to fit in 104 bytes on some systems. */
const LONGEST_PARENT = 75;
const CHECK_MS = 500;

/** Runs Redis until its own input closes, which happens however we end. Anyone could read a password in arguments. */
const GUARD = `
const [directory, ...settings] = process.argv.slice(1);
const redis = require('node:child_process').spawn('redis-server', ['-', ...settings], { stdio: ['pipe', 1, 1] });
redis.stdin.on('error', () => {}).end('requirepass ' + process.env.PASSWORD);
redis.on('error', (error) => { console.log(error.message); process.exit(1); });
redis.on('exit', () => process.exit(1));
process.stdin.resume().on('close', () => {
  redis.kill('SIGKILL');
  require('node:fs').rmSync(directory, { recursive: true, force: true });
});`;

export interface PrivateRedis {
  /** The path of its socket. */
  readonly url: string;
  /** Plays run as our user, and only the newest kernels can keep them from a socket. */
  readonly password: string;
  stop(): Promise<void>;
}

/** A Redis that only this process can reach, keeps nothing on disk, and comes back if it dies. */
export async function startPrivateRedis(dataDir: string, env: NodeJS.ProcessEnv = process.env): Promise<PrivateRedis> {
  const parent = Buffer.byteLength(resolve(dataDir)) <= LONGEST_PARENT ? resolve(dataDir) : tmpdir();
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const directory = await mkdtemp(join(parent, 'redis-'));
  const socket = join(directory, 'redis.sock');
  const stopping = new AbortController();
  const password = randomBytes(32).toString('hex');
  const variables = { PATH: env.PATH, PASSWORD: password };
  let server = launch(directory, socket, variables);

  async function keepRunning(): Promise<void> {
    for (;;) {
      await sleep(CHECK_MS, undefined, { signal: stopping.signal });
      // Whoever empties the data directory takes the socket, and leaves a server that nobody can connect to.
      if (server.isRunning() && existsSync(socket)) continue;
      await server.stop();
      // If the directory cannot be made, the server ends and is started again.
      await mkdir(directory, { recursive: true, mode: 0o700 }).catch(() => undefined);
      stopping.signal.throwIfAborted();
      server = launch(directory, socket, variables);
      await whyNotListening(server, socket);
    }
  }

  async function stop(): Promise<void> {
    stopping.abort();
    await server.stop();
    await rm(directory, { recursive: true, force: true });
  }

  const cause = await whyNotListening(server, socket);
  if (cause !== undefined) {
    await stop();
    throw new UnreachableError(`cannot start redis-server: ${cause}; install Redis, or name one with --redis`);
  }
  // It ends by rejecting, once we stop.
  keepRunning().catch(() => undefined);
  return { url: socket, password, stop };
}

interface Server {
  /** With the last line that it printed. */
  ended: Promise<string>;
  isRunning(): boolean;
  stop(): Promise<unknown>;
}

function launch(directory: string, socket: string, env: NodeJS.ProcessEnv): Server {
  const settings = { port: '0', unixsocket: socket, unixsocketperm: '700', dir: directory, save: '', appendonly: 'no' };
  const flags = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  // In a process group of its own, so that Ctrl-C leaves it up while jobs finish.
  const guard = spawn(process.execPath, ['-e', GUARD, '--', directory, ...flags], {
    detached: true,
    env,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  let output = '';
  guard.stdout.on('data', (chunk: Buffer) => (output = (output + chunk.toString()).slice(-2000)));
  guard.stdin.on('error', () => undefined);
  guard.on('exit', (_code, signal) => {
    try {
      // A guard that was killed had no chance to take Redis along.
      if (signal && guard.pid) process.kill(-guard.pid, 'SIGKILL');
    } catch {
      // Redis has gone already.
    }
  });
  const ended = once(guard, 'close').then(() => output.trim().split('\n').at(-1) ?? '', String);
  return {
    ended,
    isRunning: () => guard.exitCode === null && guard.signalCode === null,
    stop() {
      guard.stdin.end();
      return ended;
    },
  };
}

/** Undefined once it listens. */
async function whyNotListening(server: Server, socket: string): Promise<string | undefined> {
  const deadline = Date.now() + 60_000;
  while (!(await isListening(socket))) {
    const lastWords = await Promise.race([server.ended, sleep(20)]);
    if (lastWords !== undefined) return lastWords.includes('ENOENT') ? 'it is not on the PATH' : lastWords;
    if (Date.now() > deadline) return 'it does not answer';
  }
  return undefined;
}

async function isListening(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
