import { fileURLToPath } from 'node:url';
import { startProcess } from '@tenantry/sandbox';
import { expect, test } from 'vitest';

const DEMO = fileURLToPath(new URL('../../demo/src/main.ts', import.meta.url));

test('the demo plays every scene and exits by itself', async () => {
  const demo = startProcess(process.execPath, ['--import', 'tsx', DEMO], {
    env: { ...process.env, SANDBOX_REUSE: '0' },
  });
  expect(await demo.exited, demo.output()).toEqual({ code: 0, signal: null });
  const inProd = [...demo.output().matchAll(/^ +prod +analytics (\d+).* shop (\d+)$/gm)];
  expect(inProd.slice(-3).map(([, rest, canary]) => `${canary} ${rest}`)).toEqual(['20 20', '30 20', '20 20']);
  expect(demo.output()).toMatch(/The rollout has halted in `prod`[^]*can no longer create pods/);
});
