import { expect, test } from 'vitest';
import { pageAt, pageHash, pageUrl, unitPath } from './index.ts';

const IDS = ['tenant/payments', 'manifests/.', 'manifests/../a', 'manifests/a b/(ü)?#%2F&+', 'manifests/a//b_'];

test.each(IDS)('the id %s survives a page address and an API path under a prefix', (id) => {
  const page = new URL(pageUrl('https://example.org/tenantry', { name: 'unit', id }));
  expect(page.pathname).toBe('/tenantry/');
  expect(page.href).toMatch(/^[\w:/#%.-]+[a-zA-Z\d]$/);
  expect(pageAt(page.hash)).toEqual({ name: 'unit', id });

  const request = new URL(unitPath(id), page);
  expect([request.pathname, request.searchParams.get('id')]).toEqual(['/tenantry/api/v1/unit', id]);
});

test('reads the other pages, and nothing else', () => {
  expect(pageAt(pageHash({ name: 'pull', number: 12 }))).toEqual({ name: 'pull', number: 12 });
  const ofTeam = { name: 'pull', number: 1, repository: 'git.example.org:3000/pulls/2', instance: 'prod' };
  expect(pageAt(pageHash(ofTeam))).toEqual(ofTeam);
  for (const hash of ['', '#', '#/', '#/?state=Failed']) expect(pageAt(hash)).toEqual({ name: 'fleet' });
  for (const hash of ['#/units/', '#/units/%E0', '#/pulls/0', '#/pulls/1x', '#/x'])
    expect(pageAt(hash)).toBeUndefined();
});

test('each page can name its instance', () => {
  for (const page of [{ name: 'fleet' }, { name: 'unit', id: 'manifests/units/a' }, { name: 'pull', number: 3 }])
    expect(pageAt(`${pageHash({ ...page, instance: 'units' })}?q=a`)).toEqual({ ...page, instance: 'units' });
  expect(pageHash({ name: 'unit', id: 'tenant/a', instance: 'prod' })).toBe('#/instances/prod/units/tenant/a');
  expect(pageAt('#/instances/prod')).toEqual({ name: 'fleet', instance: 'prod' });
  for (const hash of ['#/instances/', '#/instances/%E0/', '#/instances/prod/x']) expect(pageAt(hash)).toBeUndefined();
});
