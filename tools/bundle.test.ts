import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bundle } from './bundle.js';

test('the bundle holds text assets, and loads CommonJS packages lazily with the exports that Node gives them', async () => {
  const dir = mkdtempSync(join(tmpdir(), 'tenantry-bundle-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const files = {
    'package.json': '{ "type": "module" }',
    'asset.yaml': 'a: b',
    'node_modules/legacy/package.json': '{}',
    'node_modules/legacy/index.js': `console.log('loaded');
      exports.__esModule = true;
      exports.separator = require('path').sep;`,
    'main.ts': `import text from './asset.yaml?raw';
      console.log(text);
      const { separator, default: whole } = await import('legacy');
      console.log(separator, whole.separator);`,
  };
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  await bundle({ source: join(dir, 'main.ts'), outdir: join(dir, 'dist') });
  for (const name of ['asset.yaml', 'node_modules']) rmSync(join(dir, name), { recursive: true });
  expect(execFileSync(join(dir, 'dist/tenantry.js'), { encoding: 'utf8' })).toBe('a: b\nloaded\n/ /\n');
});
