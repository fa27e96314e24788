import { expect, test } from 'vitest';
import { parseFieldPaths } from './field-path.ts';

test('dotted paths and pointers are read', () => {
  expect(parseFieldPaths('spec.replicas, .a[*].b[name=web]\nlabels["x.org/a"],/a~1b/~01,')).toEqual([
    ['spec', 'replicas'],
    ['a', '*', 'b', 'name=web'],
    ['labels', 'x.org/a'],
    ['a/b', '~1'],
  ]);
});

test.each(['a..b', 'a.', 'a[', 'a[]', 'a["b]', 'a[0]b', 'spec.a spec.b', '/', '/a//b'])('%j is malformed', (text) => {
  expect(parseFieldPaths(`ok, ${text}`)).toBeUndefined();
});
