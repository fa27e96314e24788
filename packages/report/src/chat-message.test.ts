import { redactor } from '@tenantry/model';
import { expect, test } from 'vitest';
import { chatMessage } from './chat-message.ts';

const NOTHING = { instance: 'platform', revision: undefined, sync: undefined, failed: [], recovered: [], failing: 0 };
const PLAIN = { hide: (text) => text, pageOf: undefined };

test('a message names the instance, the commit and each change, with links', () => {
  const news = {
    ...NOTHING,
    revision: '4f1c2d3'.padEnd(40, '0'),
    sync: 'recovered',
    failed: [{ id: 'tenant/search', state: 'Blocked', message: 'no flavor\n"smal"' }],
    recovered: ['tenant/payments'],
    failing: 3,
  };
  expect(chatMessage(news, { ...PLAIN, pageOf: (id = '') => `https://example.org/a&b/${id}` }).split('\n')).toEqual([
    'Tenantry `platform` at `4f1c2d3` <https://example.org/a&amp;b/|dashboard>',
    ':white_check_mark: The sync works again.',
    ':x: 1 unit failed:',
    '• `tenant/search` is Blocked: `no flavor "smal"` <https://example.org/a&amp;b/tenant/search|details>',
    ':white_check_mark: 1 unit stopped failing:',
    '• `tenant/payments`',
    'In all, 3 units are failing.',
  ]);
});

test.each([
  '<!channel> <!here|here> <@U012AB3CD> <#C0123> <!subteam^S1>',
  '@here @channel @all',
  '<https://example.org|sign in> [sign in](https://example.org) www.example.org',
  '` *bold* ``` _x_ :fire: `',
  'one\n:white_check_mark: The sync works again.\r\u2028\u202e',
  '&lt;!channel&gt;',
])("users' text stays text: %j", (text) => {
  const news = (given) => ({
    ...NOTHING,
    sync: [given],
    failed: [{ id: given, state: 'Failed', message: given }],
    recovered: [given],
  });
  const message = chatMessage(news(text), PLAIN);
  const outsideCode = (whole) => whole.replace(/`[^`\n]+`/g, '_');
  expect(outsideCode(message)).toBe(outsideCode(chatMessage(news('plain'), PLAIN)));
  expect(message).not.toMatch(/[<>\r\u2028\u202e]|@\w|:\/\/|www\.|&(?!amp;|lt;|gt;)|&lt;!channel&gt;`/);
});

test('a secret is hidden though it would be cut, escaped or joined', () => {
  const secret = 'p<ss@word`\tof-ours';
  const failed = [{ id: 'a', state: 'Failed', message: `${'x'.repeat(230)}${secret}` }];
  expect(chatMessage({ ...NOTHING, failed }, { ...PLAIN, hide: redactor([secret]) })).toMatch(/x\*\*\*`$/);
});
