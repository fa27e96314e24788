import { existsSync } from 'node:fs';
import { createTempDirectory, eventually } from '@tenantry/sandbox';
import { expect, onTestFinished, test, vi } from 'vitest';
import { execPlugin } from './exec-plugin.ts';

test('a plugin that hangs is given up, though a child of its own keeps the pipes open', async () => {
  const directory = await createTempDirectory('exec-plugin');
  onTestFinished(() => directory.remove());
  const started = `${directory.path}/started`;
  // The child ends when that file goes.
  const exec = {
    command: 'sh',
    args: ['-c', '(: >"$0"; while [ -e "$0" ]; do sleep 0.1; done) & wait', started],
    interactiveMode: 'Never',
  };
  const timers = vi.spyOn(globalThis, 'setTimeout');
  const credentials = execPlugin(exec, { server: 'https://cluster.invalid', cluster: {} }, process.env)();
  const [[timeOut]] = timers.mock.calls;
  timers.mockRestore();
  await eventually(() => expect(existsSync(started)).toBe(true));
  timeOut();
  await expect(credentials).rejects.toThrow('took too long');
});
