import { expect, test } from 'vitest';
import { didYouMean } from './diagnostic.ts';

test('the closest candidate is suggested, whatever its case', () => {
  expect(didYouMean('smal', ['smell', 'small', 'large'])).toBe('; did you mean "small"?');
  expect(didYouMean('NAME', ['name'])).toBe('; did you mean "name"?');
});

test('nothing is suggested when nothing is close', () => {
  expect([didYouMean('huge', ['small']), didYouMean('a', ['b']), didYouMean('same', ['same'])]).toEqual(['', '', '']);
});
