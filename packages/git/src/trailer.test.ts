import { expect, test } from 'vitest';
import { hasTrailer } from './index.ts';

test.each([
  ['Remove\n\nTenantry-Prune: confirm', true],
  ['Remove\r\n\r\ntenantry-prune :confirm \r\nSigned-off-by: x\r\n', true],
  ['Squash (#4)\n\n* Remove\n\nTenantry-Prune: confirm\n\n* Fix a typo\n', true],
  ['Remove\n\n```\ncode\n```\nTenantry-Prune: confirm', true],
  ['Tenantry-Prune: confirm', false],
  ['Remove\n\n> Tenantry-Prune: confirm', false],
  ['Remove\n\n    Tenantry-Prune: confirm', false],
  ['Remove\n\n```\nTenantry-Prune: confirm\n```', false],
  ['Remove\n\nAdd Tenantry-Prune: confirm', false],
  ['Remove\n\nTenantry-Prune: confirmed', false],
  ['Remove\n\nTenantry-Prune: confirm\n  nothing yet', false],
])('%j holds the trailer: %s', (message, expected) => {
  expect(hasTrailer(message, 'Tenantry-Prune', 'confirm')).toBe(expected);
});
