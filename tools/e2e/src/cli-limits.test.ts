import { truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { LIMITS } from '@tenantry/model';
import { createWorkingCopy } from '@tenantry/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { tenantry } from './testing/cli.ts';

const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index)).join('');
const thing = (name, spec) =>
  `apiVersion: example.org/v1\nkind: Thing\nmetadata: {name: ${name}, namespace: a}\nspec: ${spec}\n`;
const doubled = (levels, make) =>
  `\n  l0: &l0 {}\n${numbered(levels, (n) => `  l${n + 1}: &l${n + 1} ${make(`*l${n}`)}\n`)}`;
const fields = numbered(
  1000,
  (n) => `\n  field${n}:\n    description: ${'What the field is for. '.repeat(15)}\n    type: string`,
);

/** By directory: its one file, and what is said of it. Some took for ever or all memory while below the limits. */
const FILES = {
  bundle: [numbered(12, (n) => `---\n${thing(`large-${n}`, fields)}`), ''],
  huge: ['', 'larger than 16 MiB'],
  documents: ['---\n'.repeat(LIMITS.fileDocuments + 1), 'more than 20000 documents'],
  tokens: [`a:\n${']'.repeat(LIMITS.documentTokens + 10)}`, 'more than 1000000 tokens'],
  value: [thing('value', `"${'a'.repeat(LIMITS.scalarBytes)}"`), 'one value is larger than 4 MiB'],
  nesting: [thing('nesting', '['.repeat(1_000_000)), 'nested more than 200'],
  aliases: [
    thing(
      'aliases',
      doubled(40, (alias) => `[${alias}, ${alias}]`),
    ),
    'aliases expand',
  ],
  merges: [
    `apiVersion: v1\nkind: ConfigMap\nx:${doubled(60, (alias) => `{<<: [${alias}, ${alias}]}`)}metadata: *l60`,
    'name is missing',
  ],
  escapes: [thing('escapes', `"${'\\q'.repeat(1_000_000)}"`), 'unknown escape'],
  spaces: [`[,${' '.repeat(2_000_000)}@`, 'not valid YAML'],
};

test("past a limit, that file's unit alone is refused, within a heap of 256 MiB", async () => {
  const copy = await createWorkingCopy();
  onTestFinished(copy.remove);
  await copy.write({
    'tenantry.yaml': 'name: limits',
    ...Object.fromEntries(Object.entries(FILES).map(([name, [text]]) => [`${name}/a.yaml`, text])),
  });
  await truncate(join(copy.dir, 'huge/a.yaml'), 4 * LIMITS.fileBytes);

  const env = { NODE_OPTIONS: '--max-old-space-size=256' };
  const { code, json, stderr } = await tenantry(['check', copy.dir, '-o', 'json'], { env });
  expect(code, stderr).toBe(1);
  const outcome = (id, cause) => [id, cause ? ['Blocked', expect.stringContaining(cause)] : ['Ready', '']];
  expect(Object.fromEntries(json.units.map(({ id, state, message }) => [id, [state, message]]))).toEqual(
    Object.fromEntries(Object.entries(FILES).map(([name, [, cause]]) => outcome(`manifests/${name}`, cause))),
  );
});
