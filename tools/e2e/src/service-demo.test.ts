import { fileURLToPath } from 'node:url';
import { startProcess } from '@tenantry/sandbox';
import { expect, test } from 'vitest';

const DEMO = fileURLToPath(new URL('../../demo/src/main.ts', import.meta.url));

test('the demo plays every scene and exits by itself', async () => {
  const demo = startProcess(process.execPath, ['--import', 'tsx', DEMO]);
  expect(await demo.exited, demo.output()).toEqual({ code: 0, signal: null });
  expect(
    demo
      .output()
      .match(/^ +\d+$/gm)
      .map(Number),
  ).toEqual([40, 60, 40, 20, 10]);
}, 240_000);
