import { expect, test } from 'vitest';
import { WriteLog } from './write-log.ts';

function told(path) {
  let text = '';
  const log = new WriteLog({ write: (more) => (text += more) });
  log.add({ method: 'PATCH', path });
  log.close();
  return text.split('\n')[1]?.trim();
}

test.each([
  ['/api/v1/namespaces/shop/secrets/token?fieldManager=tenantry', 'wrote secrets/token in shop'],
  ['/api/v1/namespaces/events', 'wrote namespaces/events'],
  ['/api/v1/namespaces/shop/configmaps/tenantry.dev', 'wrote configmaps/tenantry.dev in shop'],
  ['/apis/authz.k8s.io/v1/rules/a', 'wrote rules.authz.k8s.io/a'],
  ['/api/v1/namespaces/shop/serviceaccounts/default/token', undefined],
  ['/api/v1/namespaces/shop/events', undefined],
  ['/api/v1/namespaces/tenantry-system?fieldManager=tenantry', undefined],
  ['/apis/tenantry.dev/v1alpha1/namespaces/tenantry-system/units/a', undefined],
  ['/apis/apiextensions.k8s.io/v1/customresourcedefinitions/units.tenantry.dev', undefined],
  ['/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', undefined],
])('only bookkeeping is left out, whatever an object is called: %s', (path, line) => {
  expect(told(path)).toBe(line);
});
