import { expect, test } from 'vitest';
import picocolors from 'picocolors';
import { formatJson, formatPreview } from '../index.ts';
import { preview, quota } from '../testing/previews.ts';
import { unit } from '../testing/results.ts';

const colors = picocolors.createColors(false);
const drifted = preview([
  unit('tenant/shop', { changes: [quota('shop', 10, 20), quota('shop', 99, 10, { drift: true })] }),
]);

test('drift is shown and counted apart', () => {
  const [own, drift] = formatPreview(drifted, colors).split('=== tenant/shop (drift)\n');
  expect(own).toContain('+    pods: "20"');
  expect(own).not.toContain('99');
  expect(drift).toContain('-    pods: "99"');
  expect(drift).toContain('1 to update, in 1 of 1 unit.\nThe merge also corrects drift: 1 to update.\n');
  expect(JSON.parse(formatJson(drifted)).units[0].changes.map((change) => change.drift)).toEqual([undefined, true]);
});

test('conflicts are named, and never read as no changes', () => {
  const conflicting = preview([], { conflicts: ['a\n.yaml'] });
  expect(formatPreview(conflicting, colors)).toBe(
    'conflict: a .yaml\n\nNothing was planned: merge or rebase on 9be07d1, and resolve 1 conflict.\n',
  );
  expect(JSON.parse(formatJson(conflicting)).conflicts).toEqual(['a\n.yaml']);
});
