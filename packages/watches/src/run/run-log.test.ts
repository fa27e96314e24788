import { readdir, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { createTempDirectory } from '@tenantry/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { saveLog } from './run-log.ts';

test('the logs of an object that has not run for 30 days go when a new object first runs', async () => {
  const { path, remove } = await createTempDirectory('logs');
  onTestFinished(remove);
  const save = (name) => saveLog(path, { unit: 'site', object: { namespace: 'a', name, uid: '1' } }, ['ran'], 20);
  for (const [name, days] of Object.entries({ gone: 31, quiet: 29 })) {
    await save(name);
    const then = new Date(Date.now() - days * 86_400_000);
    await utimes(join(path, 'site', `a_${name}_1`), then, then);
  }
  await save('new');
  expect((await readdir(join(path, 'site'))).sort()).toEqual(['a_new_1', 'a_quiet_1']);
});
