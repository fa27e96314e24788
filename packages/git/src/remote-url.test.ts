import { expect, test } from 'vitest';
import { isRemoteUrl, parseRemoteUrl, repositoryNameOf } from './remote-url.ts';

test('URLs are told from paths as git does', () => {
  const urls = ['https://git.test/a', 'ssh://git@git.test:22/a', 'git@git.test:a/b.git', 'git.test:a', 'file:///a'];
  expect([...urls, '.', 'a/b', './a:b', '/srv/a.git'].filter(isRemoteUrl)).toEqual(urls);
  expect(urls.map((url) => parseRemoteUrl(url).address)).toEqual(urls);
});

test.each([
  'ext::canary',
  'ftp://me:canary@git.test/a',
  '-oCanary=canary:a',
  'ssh://-canary/a',
  'ssh://git@%2Dcanary/a',
  'ssh://me:canary@git.test/a',
  'https://me:canary/x@git.test/a',
  'https://me:12/canary@git.test/a',
  'https:/me:canary@git.test/a',
  ' https://me:canary@git.test/a',
  'https://git.test/a?token=canary',
])('%j is refused without being repeated', (url) => {
  expect(() => parseRemoteUrl(url)).toThrow(/^the repository URL (?!.*canary)/);
});

test.each([
  'https://git.example/Pay/shop.git',
  'https://bot:password@git.example:8443/pay/shop/',
  'git@git.example:pay/shop.git',
  'ssh://git@git.example:2222/pay/shop',
])('%s is named without its login', (url) => expect(repositoryNameOf(url)).toBe('git.example/pay/shop'));
