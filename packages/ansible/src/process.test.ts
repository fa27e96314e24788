import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '@tenantry/sandbox';
import { build } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import { contentOf, playbookOf, requestOf, useAnsible } from './testing/content.ts';
import { warmProcessesIn } from './testing/processes.ts';

const { ansible, dir, TMPDIR, leftovers } = await useAnsible({ concurrency: 1 });

/** A run that hangs in a process which ignores SIGTERM. On Linux, that process has lost its parent too. */
function hanging(name) {
  const pidFile = join(dir, name);
  const note = process.platform === 'linux' ? '(sleep 300 & echo $!)' : 'echo $$';
  const tasks = `\n    - { name: Hang, raw: "trap '' TERM; ${note} > ${pidFile}; exec sleep 300" }`;
  const pid = () => Number(/^(\d+)\n/.exec(readFileSync(pidFile, 'utf8'))[1]);
  return {
    request: requestOf(contentOf({ 'site.yml': playbookOf(tasks) })),
    hasStarted: () => existsSync(pidFile),
    started: () => eventually(pid, { timeoutMs: 100_000 }),
    expectGone: () => expect(() => process.kill(pid(), 0)).toThrow('ESRCH'),
  };
}

test('a time-out kills everything and names the task', async () => {
  const run = hanging('timed');
  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  const result = ansible.run({ ...run.request, timeoutMs: 3_600_000 });
  await run.started();
  timers.mock.calls.find(([, delay]) => delay === 3_600_000)[0]();
  expect(await result).toMatchObject({ succeeded: false, error: 'site.yml:4: Timed out after 1h, in task "Hang".' });
  run.expectGone();
  expect(leftovers()).toEqual([]);
});

test('runs wait for a slot; an abort ends one that waits, and close ends one that runs', async () => {
  const [first, second] = [hanging('first'), hanging('second')];
  const abort = new AbortController();
  const running = ansible.run(first.request).catch((error) => error);
  const waiting = ansible.run(second.request, { signal: abort.signal });
  await first.started();
  expect(leftovers()).toHaveLength(1);
  abort.abort(new Error('no longer wanted'));
  await expect(waiting).rejects.toThrow('no longer wanted');
  await ansible.close();
  expect((await running).message).toContain('shutting down');
  first.expectGone();
  expect(second.hasStarted()).toBe(false);
  expect(leftovers()).toEqual([]);
});

test.each([false, true])('no process or file survives our own SIGKILL (a watch: %s)', async (isWatch) => {
  const run = hanging(`orphan-${isWatch}`);
  const outfile = join(dir, '..', 'code', 'victim.cjs');
  const contents = `import { createAnsible } from './index.ts';
    createAnsible({ env: process.env }).run(${JSON.stringify({ ...run.request, isWatch })});`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  await build({ stdin, outfile, bundle: true, platform: 'node', loader: { '.py': 'text' } });
  const env = { PATH: process.env.PATH, TMPDIR, TENANTRY_ANSIBLE_WRITE_PATHS: dir };
  const victim = spawn(process.execPath, [outfile], { env, stdio: 'inherit' });
  onTestFinished(() => void victim.kill('SIGKILL'));
  await run.started();
  victim.kill('SIGKILL');
  await eventually(run.expectGone);
  await eventually(() => expect([...leftovers(), ...warmProcessesIn(TMPDIR)]).toEqual([]));
});
