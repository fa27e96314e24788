import { expect, test } from 'vitest';
import { withSharedParts } from './share.ts';

test('a repeated part is written once, under a free name, and data that looks like it stays', () => {
  const inner = { type: 'string', description: 'Long enough to be worth a definition of its own.' };
  const outer = { type: 'array', items: inner };
  const schema = {
    properties: { size: outer, items: { anyOf: [outer, true] }, other: { default: outer } },
    definitions: { size: { type: 'number' } },
  };
  const reference = { $ref: '#/definitions/size2' };
  expect(withSharedParts(schema)).toEqual({
    properties: { size: reference, items: { anyOf: [reference, true] }, other: { default: outer } },
    definitions: { size: { type: 'number' }, size2: outer },
  });
});
