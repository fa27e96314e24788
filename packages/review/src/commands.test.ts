import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { expect, test } from 'vitest';
import { parseCommands } from './commands.ts';

/** What a CommonMark parser shows as the writer's own words. */
function proseOf(node) {
  if (node.type === 'text') return node.value;
  if (['blockquote', 'code', 'inlineCode', 'html'].includes(node.type)) return '';
  return (node.children ?? []).map(proseOf).join('\n');
}

test('a command counts just where CommonMark shows it as prose', () => {
  const inside = fc.array(fc.constantFrom('/lgtm', '/lgtm', 'text'), { minLength: 1, maxLength: 2 });
  const wrapping = fc.constantFrom(
    ['', ''],
    ['text', 'a `b` c'],
    ['a ` alone', ''],
    ['a `', 'b `'],
    ['a `` `', 'b ``'],
    ['```', '```'],
    ['```sh\n~~~', '  `````'],
    ['````\n```', '````'],
    ['~~~\n    ~~~', '~~~'],
    ['<!--\n', '-->'],
    ['a <!-- b -->', ''],
    ['> a', ''],
    ['> a\n', ''],
    ['- > a', ''],
    ['1. a', ''],
  );
  const block = fc.tuple(wrapping, inside).map(([[open, close], lines]) => [open, ...lines, close].join('\n'));
  const property = fc.property(fc.array(block, { maxLength: 4 }), fc.constantFrom('\n', '\r\n'), (blocks, end) => {
    const body = blocks.join('\n\n').replaceAll('\n', end);
    const counted = parseCommands(body).filter(({ underQuote }) => !underQuote);
    expect(counted).toHaveLength(proseOf(fromMarkdown(body)).split('/lgtm').length - 1);
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
});

test.each([
  ['/lgtm cancel found a bug', [{ name: 'lgtm', cancel: true }]],
  ['/lgtm cancel, sorry', [{ name: 'lgtm', cancel: true }]],
  ['/unapprove: wrong one', [{ name: 'approve', cancel: true }]],
  ['/hold cancel the old job first', [{ name: 'hold', cancel: false, argument: 'cancel the old job first' }]],
  ['/unhold tomorrow', []],
  ['/lgtm if it passes', []],
  ['recheck the quota', []],
])('text after a command never lets a merge through: %s', (body, commands) => {
  expect(parseCommands(body)).toEqual(commands);
});
