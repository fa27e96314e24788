import { expect, test } from 'vitest';
import { parseNoProxy } from './no-proxy.ts';
import { readProxySettings } from './proxy-settings.ts';

test.each([
  ['', 'https://localhost:6443', true],
  ['', 'https://127.3.2.1', true],
  ['', 'https://[::1]:8443', true],
  ['', 'https://a.test', false],
  ['*', 'https://a.test', true],
  ['a.test', 'https://a.test', true],
  ['b.test, A.test', 'https://git.a.test', true],
  ['a.test', 'https://beta.test', false],
  ['.a.test', 'https://a.test', false],
  ['*.a.test', 'https://git.a.test', true],
  ['a.test:443', 'https://a.test', true],
  ['a.test:443', 'http://a.test', false],
  ['10.96.0.0/12', 'https://10.100.0.1', true],
  ['10.96.0.0/12', 'https://10.112.0.1', false],
  ['10.0.0.1:6443', 'https://10.0.0.1:6443', true],
  ['10.0.0.1:6443', 'https://10.0.0.1', false],
  ['0.1', 'https://10.0.0.1', false],
  ['fd00::/8', 'https://[fd12::1]', true],
  ['[fd00:0::1]:6443', 'https://[fd00::1]:6443', true],
  ['10.0.0.0/99,x/8,:', 'https://10.0.0.1', false],
])('with NO_PROXY=%j, %s goes direct: %s', (list, url, direct) => {
  expect(parseNoProxy(list)(new URL(url))).toBe(direct);
});

test('each scheme has its own variable, and upper case wins', () => {
  const { proxyFor } = readProxySettings({
    HTTPS_PROXY: 'upper.test:1',
    https_proxy: 'lower.test',
    no_proxy: 'b.test',
  });
  expect(proxyFor(new URL('https://a.test'))?.href).toBe('http://upper.test:1/');
  expect(proxyFor(new URL('http://a.test'))).toBeUndefined();
  expect(proxyFor(new URL('https://b.test'))).toBeUndefined();
});
