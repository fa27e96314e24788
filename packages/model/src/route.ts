import { didYouMean } from './diagnostic.ts';
import { isJsonObject, type Json, type JsonObject, listAt, textAt, valueAt } from './json.ts';
import { groupKindOf, type TypeRef } from './object.ts';

const CERTIFICATE_FIELDS = ['certificate', 'key', 'caCertificate', 'destinationCACertificate'];
const POLICY = 'insecureEdgeTerminationPolicy';
const POLICIES = ['None', 'Allow', 'Redirect'];
const FORBIDDEN_FIELDS: ReadonlyMap<string, readonly string[]> = new Map([
  ['edge', ['destinationCACertificate']],
  ['passthrough', [...CERTIFICATE_FIELDS, 'externalCertificate']],
  ['reencrypt', []],
]);

export function isRoute(type: TypeRef): boolean {
  return groupKindOf(type) === 'Route.route.openshift.io';
}

/** The name of the Service's first TCP port, or else its target. Undefined if it has no TCP port. */
export function routePortOf(service: JsonObject): string | number | undefined {
  const port = listAt(service, 'spec', 'ports').find((entry) => ['TCP', ''].includes(textAt(entry, 'protocol') ?? ''));
  // The server gives a port with no target its own number.
  return ['name', 'targetPort', 'port']
    .map((field) => valueAt(port, field))
    .filter((value) => typeof value === 'string' || typeof value === 'number')
    .find(Boolean);
}

/** What the Route API would refuse in the TLS settings, a sentence each. No value is quoted, as one may be a key. */
export function routeProblems(route: JsonObject): string[] {
  const tls = valueAt(route, 'spec', 'tls');
  if (tls === undefined || tls === null) return [];
  if (!isJsonObject(tls)) return ['spec.tls must be a map, such as {termination: edge}'];

  const termination = textAt(tls, 'termination') ?? '';
  const meant = termination.toLowerCase();
  const problems = CERTIFICATE_FIELDS.filter((field) => isSet(tls[field]) && typeof tls[field] !== 'string').map(
    (field) => `spec.tls.${field} must be PEM text`,
  );
  if (!FORBIDDEN_FIELDS.has(termination)) {
    const hint = didYouMean(termination, FORBIDDEN_FIELDS.keys()) || '; for plain HTTP, remove spec.tls';
    problems.push(`spec.tls.termination must be edge, passthrough or reencrypt${hint}`);
  }
  for (const field of FORBIDDEN_FIELDS.get(meant)?.filter((name) => isSet(tls[name])) ?? []) {
    problems.push(`${meant} termination takes no spec.tls.${field}; remove it, or use reencrypt`);
  }
  if (meant === 'passthrough' && isSet(valueAt(route, 'spec', 'path'))) {
    problems.push('passthrough termination takes no spec.path, as the router cannot read requests; remove it');
  }
  if (isSet(tls.certificate) && isSet(valueAt(tls, 'externalCertificate', 'name'))) {
    problems.push('spec.tls has both certificate and externalCertificate; remove one');
  }
  return [...problems, ...policyProblems(tls, meant)];
}

function policyProblems(tls: JsonObject, termination: string): string[] {
  const policy = textAt(tls, POLICY) ?? '';
  if (termination === 'passthrough' && policy.toLowerCase() === 'allow') {
    return [`passthrough termination cannot allow plain HTTP; set spec.tls.${POLICY} to None or Redirect`];
  }
  if (!isSet(tls[POLICY]) || POLICIES.includes(policy)) return [];
  const hint = /^dis(allow|able)/i.test(policy) ? '; did you mean "None"?' : didYouMean(policy, POLICIES);
  return [`spec.tls.${POLICY} must be None, Allow or Redirect${hint}`];
}

function isSet(value: Json | undefined): boolean {
  return value !== undefined && value !== null && value !== '';
}
