import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, freePort, startProcess } from './index.ts';
import { run } from './run.ts';

/** Zombies are left out: they have ended, and only wait for init to notice. */
async function liveProcesses() {
  const lines = (await run('ps', ['-A', '-o', 'pid=,ppid=,stat='])).trim().split('\n');
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith('Z'))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

function descendantsOf(ancestor, processes) {
  return processes
    .filter(({ parent }) => parent === ancestor)
    .flatMap(({ pid }) => [pid, ...descendantsOf(pid, processes)]);
}

function expectAllToEnd(pids) {
  return eventually(async () => expect((await liveProcesses()).filter(({ pid }) => pids.includes(pid))).toEqual([]));
}

test('passes arguments as they are, and reports output and the exit code', async () => {
  const child = startProcess('sh', ['-c', 'printf %s "$1"; exit 3', 'sh', '$HOME; "a b"']);
  expect(await child.exited).toEqual({ code: 3, signal: null });
  expect(child.output()).toBe('$HOME; "a b"');
});

test('waiting on a program that ends fails with its output', async () => {
  const child = startProcess('sh', ['-c', 'echo no such flag >&2']);
  await expect(child.waitUntil(() => expect.unreachable())).rejects.toThrow('sh ended early:\nno such flag');
});

test("stopping a program ends the program's children", async () => {
  const child = startProcess('sh', ['-c', 'sleep 600 & echo $!; wait']);
  await child.waitUntil(() => expect(child.output()).toMatch(/\d+\n/));
  expect(await child.stop()).toEqual({ code: null, signal: 'SIGTERM' });
  await expectAllToEnd([child.pid, Number(child.output())]);
});

test('never hands out a port twice, although nothing listens on it', async () => {
  // Unclaimed random picks would collide more than 99 times in 100.
  const ports = await Promise.all(Array.from({ length: 250 }, freePort));
  expect(new Set(ports).size).toBe(250);
  const error = await new Promise((resolve) => connect(ports[0], '127.0.0.1').on('error', resolve));
  expect(error).toMatchObject({ code: 'ECONNREFUSED' });
});

test.each([
  ['its owner stops it', 'SIGTERM', 0],
  ['its owner is killed', 'SIGKILL', null],
])('a sandbox leaves no process or directory when %s', async (_, signal, code) => {
  const script = fileURLToPath(new URL('testing/sandbox-owner.ts', import.meta.url));
  const owner = startProcess(process.execPath, ['--import', 'tsx', script], {
    env: { ...process.env, SANDBOX_REUSE: '0' },
  });
  onTestFinished(() => owner.stop('SIGKILL'));
  await owner.waitUntil(() => expect(owner.output()).toMatch(/^kubeconfig: .+\n/m));
  const directory = /^kubeconfig: (.+)\/.+$/m.exec(owner.output())[1];
  const started = descendantsOf(owner.pid, await liveProcesses());
  expect(started.length).toBeGreaterThanOrEqual(5);
  expect(existsSync(directory)).toBe(true);

  owner.signal(signal);
  expect((await owner.exited).code).toBe(code);
  await expectAllToEnd(started);
  expect(existsSync(directory)).toBe(false);
});
