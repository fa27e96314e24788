import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ignoredIn } from './local-checkout.ts';
import { workingCopy } from './testing/fixtures.ts';

test('a checkout that git cannot read is not taken to ignore nothing', async () => {
  const copy = await workingCopy();
  await copy.write({ '.gitignore': '*.key', 'a/age.key': 'secret', 'a/b.yaml': '' });
  expect(await ignoredIn(join(copy.dir, 'a'))).toEqual(['age.key']);
  await writeFile(join(copy.dir, '.git/config'), '[broken');
  await expect(ignoredIn(join(copy.dir, 'a'))).rejects.toThrow(/git cannot list the files that it ignores/);
});
