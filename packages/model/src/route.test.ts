import { expect, test } from 'vitest';
import { routePortOf, routeProblems } from './route.ts';
import { secretValuesOf } from './secret-values.ts';

const KEY = 'private-key-text';
const dns = { name: 'dns', protocol: 'UDP', port: 53 };

test.each([
  [[dns, { name: 'web', protocol: 'TCP', port: 80, targetPort: 8080 }], 'web'],
  [[{ port: 80, targetPort: 8080 }], 8080],
  [[{ name: '', port: 80, targetPort: 'http' }], 'http'],
  [[{ port: 80 }], 80],
  [[dns], undefined],
  [[], undefined],
])('the ports %j give a Route the port %s', (ports, expected) => {
  expect(routePortOf({ spec: { ports } })).toBe(expected);
});

test.each([
  [undefined],
  [null],
  [{ termination: 'edge', insecureEdgeTerminationPolicy: 'Allow', certificate: 'c', key: KEY, caCertificate: 'a' }],
  [{ termination: 'passthrough', insecureEdgeTerminationPolicy: 'Redirect', key: '' }],
  [{ termination: 'reencrypt', insecureEdgeTerminationPolicy: 'Allow', destinationCACertificate: 'd' }],
  [{ termination: 'reencrypt', insecureEdgeTerminationPolicy: null }],
])('accepts the TLS settings %j', (tls) => {
  expect(routeProblems({ spec: { tls } })).toEqual([]);
});

test.each([
  [{ termination: 'Edge' }, 'did you mean "edge"?'],
  [{ termination: 're-encrypt' }, 'did you mean "reencrypt"?'],
  [{ termination: KEY }, 'must be edge, passthrough or reencrypt'],
  [{}, 'remove spec.tls'],
  [KEY, 'must be a map'],
  [{ termination: 'edge', key: [KEY] }, 'key must be PEM text'],
  [{ termination: 'edge', destinationCACertificate: 'd' }, 'takes no spec.tls.destinationCACertificate'],
  [{ termination: 'edge', insecureEdgeTerminationPolicy: 'redirect' }, 'did you mean "Redirect"?'],
  [{ termination: 'edge', insecureEdgeTerminationPolicy: 'Disallow' }, 'did you mean "None"?'],
  [{ termination: 'edge', certificate: 'c', externalCertificate: { name: 's' } }, 'remove one'],
  [{ termination: 'passthrough', key: KEY }, 'takes no spec.tls.key'],
  [{ termination: 'passthrough', insecureEdgeTerminationPolicy: 'Allow' }, 'None or Redirect'],
  [{ termination: 'passthrough' }, 'takes no spec.path', '/api'],
])('refuses %j', (tls, message, path = undefined) => {
  const problems = routeProblems({ spec: { tls, path } });
  expect(problems).toEqual([expect.stringContaining(message)]);
  expect(problems[0]).not.toContain(KEY);
});

test("a Route's key is a secret value", () => {
  const spec = { tls: { key: KEY, certificate: 'public' } };
  expect(secretValuesOf({ apiVersion: 'route.openshift.io/v1', kind: 'Route', metadata: {}, spec })).toEqual([KEY]);
});
