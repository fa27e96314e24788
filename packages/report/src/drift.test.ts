import { expect, test } from 'vitest';
import { formatJson } from './documents.ts';
import { statusFiles } from './status-files.ts';
import { colorsFor } from './terminal/colors.ts';
import { formatStatus } from './terminal/reports.ts';

function resultWith(...drift) {
  const unit = { id: 'tenant/shop', state: 'Ready', message: '', changes: [], drift };
  return { revision: 'abc', units: [unit], diagnostics: [] };
}

function edited(outcome, manager, seenAt) {
  const edits = [{ manager, fields: ['data.a'], moreFields: 2 }];
  return { apiVersion: 'v1', kind: 'ConfigMap', name: outcome, change: 'edited', edits, outcome, seenAt };
}

test('status lists all drift, what stands first, and the status branch only what stands', () => {
  const healed = edited('healed', 'odd\u001b[2J\nname', '2030-01-02T00:00:00Z');
  const reported = edited('reported', 'kubectl-edit', '2030-01-01T00:00:00Z');
  const text = formatStatus('platform', resultWith(healed, reported), colorsFor({}, {}));
  expect(text).toMatch(
    /not put back: ConfigMap reported was edited by kubectl-edit \(data.a and 2 more\)\n.*put back: ConfigMap healed.*name/,
  );
  expect(text).not.toContain('\u001b');
  expect(JSON.parse(formatJson(resultWith(healed))).units[0].drift).toEqual([healed]);

  expect(statusFiles('platform', resultWith(healed))).toEqual(statusFiles('platform', resultWith()));
  expect(statusFiles('platform', resultWith(reported)).get('tenant/shop.yaml')).toContain('edited by kubectl-edit');
});
