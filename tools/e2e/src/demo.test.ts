import { fileURLToPath } from 'node:url';
import { startProcess } from '@tenantry/sandbox';
import { expect, test } from 'vitest';

const DEMO = fileURLToPath(new URL('../../demo/src/main.ts', import.meta.url));

test('the demo plays every scene and exits by itself', async () => {
  const demo = startProcess(process.execPath, ['--import', 'tsx', DEMO], {
    env: { ...process.env, SANDBOX_REUSE: '0' },
  });
  expect(await demo.exited, demo.output()).toEqual({ code: 0, signal: null });
  const quotas = demo.output().match(/^ +\d+$/gm);
  expect(quotas.map(Number)).toEqual([40, 60, 40, 20, 10]);
});
