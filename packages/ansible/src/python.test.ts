import { spawnSync } from 'node:child_process';
import { toolPath } from '@tenantry/toolchain';
import { expect, test } from 'vitest';

test.each([
  ['ruff', ['check', '--no-cache']],
  ['ruff', ['format', '--check', '--no-cache']],
  ['mypy', ['--cache-dir', '../../../.cache/mypy', '.']],
])('our Python passes %s %j', (tool, args) => {
  const cwd = new URL('../python', import.meta.url);
  const { status, stdout, stderr } = spawnSync(toolPath(tool), args, { cwd, encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
});
