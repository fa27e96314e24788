import { expect, test } from 'vitest';
import { markdownLink, markdownText } from './markdown.ts';

test.each([
  ['flavor "smal" does not exist', 'flavor "smal" does not exist'],
  ['a | b \\| c\n\n# d', 'a &#124; b &#92;&#124; c \\# d'],
  ['<!-- `x` **y** ![z](u)', '&#60;!-- \\`x\\` \\*\\*y\\*\\* !\\[z\\](u)'],
  ['@all #1 !2 GH-3', '@\u200ball \\#\u200b1 !\u200b2 GH-\u200b3'],
  ['&commat;all', '&#38;commat;all'],
  ['https://example.org www.example.org', 'https:\u200b//example.org www\u200b.example.org'],
])('%j stays text', (text, markdown) => {
  expect(markdownText(text)).toBe(markdown);
});

test('a path cannot end its link', () => {
  expect(markdownLink('a', 'manifests/a) %2E|.yaml')).toBe('[a](manifests/a%29%20%252E%7C.yaml)');
});
