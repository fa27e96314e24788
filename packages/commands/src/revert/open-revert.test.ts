import { expect, test } from 'vitest';
import { plainLine } from './open-revert.ts';

test.each(['Fixes #12', 'Fix issue #12', 'Closes: GH-12', 'Resolves https://forge.example/o/r/issues/12'])(
  'the revert of "%s" closes no issue',
  (title) => expect(plainLine(title, 100)).toBe(title.replace(/^\w+/, '$&\u200b')),
);
