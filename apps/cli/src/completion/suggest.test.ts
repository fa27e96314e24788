import { expect, test } from 'vitest';
import { createProgram } from '../program.ts';
import { suggest } from './suggest.ts';

const program = createProgram();
const after = (line) => suggest(program, line.split(' '));
const wordsAfter = (line) => after(line).words.map(([word]) => word);

test('every command and each of its flags is offered, and no hidden one', () => {
  const commands = program.commands.filter((command) => command.name() !== '__complete');
  expect(wordsAfter('')).toEqual([...commands.map((command) => command.name()), 'help']);
  for (const command of commands) {
    const flags = command.options.filter(({ hidden }) => !hidden).map(({ long }) => long);
    expect(wordsAfter(`${command.name()} -`)).toEqual([...flags, '--help']);
  }
});

test.each([
  ['diff -o ', ['text', 'json', 'markdown']],
  ['render --output=j', ['yaml', 'json']],
  ['render --output = j', ['yaml', 'json']],
  ['render --output =', ['yaml', 'json']],
  ['completion ', ['bash', 'zsh', 'fish']],
  ['completion bash ', []],
  ['check --ref ', []],
  ['check https : //example.org/a.git ', []],
  ['nonsense ', []],
])('after "%s" come %j', (line, words) => expect(wordsAfter(line)).toEqual(words));

test.each([
  ['apply --wait ', { type: 'directories' }],
  ['status --kubeconfig ', { type: 'files' }],
  ['explain -o json ', { type: 'units' }],
  ['explain tenant/a ', { type: 'directories' }],
  ['suspend tenant/a ', { type: 'units' }],
  ['check repo --path=prod --unit ', { type: 'units', source: 'repo', path: 'prod' }],
])('after "%s" come %j', (line, suggestion) => expect(after(line)).toEqual(suggestion));
