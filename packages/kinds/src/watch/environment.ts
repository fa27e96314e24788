import { reachesAnsible } from '@tenantry/ansible';
import {
  type Diagnostic,
  type Environment,
  redact,
  type SourceLocation,
  warningAt,
  type WatchSpec,
} from '@tenantry/model';

/** Noncharacters stand in for the braces of `${VAR}` during parsing, as YAML would take those for a map. */
const BRACED = /\$\{([a-z_][\w.-]*)\}/gi;
const MASKED = /\$\uFDD0([a-z_][\w.-]*)\uFDD1/gi;
const REFERENCE = /\$\$|\$\{([a-z_][\w.-]*)\}|\$([a-z_]\w*)/gi;
const OWN_PREFIX = /^(TENANTRY|SOPS)_/i;
/** What OLM and the SDK's manifests set on an operator's pod, beside `ANSIBLE_*`. */
const OF_OPERATOR = /^(RELATED_IMAGE_\w+|WATCH_NAMESPACE)$/;

/** Keeps every line and column. */
export function maskReferences(text: string): string {
  return text.replace(BRACED, '$$\uFDD0$1\uFDD1');
}

export function unmaskReferences(text: string): string {
  return text.replace(MASKED, (_, name: string) => `\${${name}}`);
}

/** For checking the form of a text whose variables are not set here, though they may be where it runs. */
export function withStandIns(text: string): string {
  return text.replace(REFERENCE, (reference) => (reference === '$$' ? reference : 'x'));
}

export function hasReference(text: string): boolean {
  return withStandIns(text) !== text;
}

/** Replaces the variables of one file, and remembers their values so that they can be hidden. */
export class Substitution {
  readonly values = new Set<string>();
  readonly #warnings = new Map<string, Diagnostic>();
  readonly #env: Environment;

  constructor(env: Environment) {
    this.#env = env;
  }

  get warnings(): Diagnostic[] {
    return [...this.#warnings.values()];
  }

  expand(masked: string, at: SourceLocation): string {
    return unmaskReferences(masked).replace(REFERENCE, (reference, braced?: string, bare?: string) => {
      const name = braced ?? bare;
      if (name === undefined) return reference;
      const isOwn = OWN_PREFIX.test(name);
      const value = !isOwn && Object.hasOwn(this.#env, name) ? this.#env[name] : undefined;
      if (value) this.values.add(value);
      if (value !== undefined) return value;
      const [code, cause] = isOwn
        ? ['reserved-variable', "is one of Tenantry's own"]
        : ['unset-variable', 'is not set'];
      this.#warnings.set(
        `${at.line} ${name}`,
        warningAt(at, code, `${name} ${cause}, so ${reference} stays as written`),
      );
      return reference;
    });
  }
}

export function conceal(diagnostic: Diagnostic, values: readonly string[]): Diagnostic {
  return values.length === 0 ? diagnostic : { ...diagnostic, message: redact(diagnostic.message, values) };
}

/** Each run gets its worker's. */
const OF_RUN = 'POD_NAME';

/** They become part of the entry, so that a new image is a change of the watch, and every worker has the same. */
export function withOperatorVariables(spec: WatchSpec, env: Environment): WatchSpec {
  const given = Object.entries(env).flatMap(([name, value]) =>
    value !== undefined && OF_OPERATOR.test(name) ? [[name, value] as const] : [],
  );
  // An operator's pod is where its account is. Our own namespace is no default, as our credentials are there.
  if (spec.serviceAccount) given.push(['POD_NAMESPACE', spec.serviceAccount.namespace]);
  return given.length > 0 ? { ...spec, env: { ...Object.fromEntries(given), ...spec.env } } : spec;
}

/** Ansible takes a variable that is not set for an empty one, so a run would not tell. */
export function unpassedWarnings(
  read: ReadonlyMap<string, SourceLocation>,
  { kind, env = {} }: WatchSpec,
): Diagnostic[] {
  return [...read].flatMap(([name, at]) => {
    if (Object.hasOwn(env, name) || name === OF_RUN || OF_OPERATOR.test(name) || reachesAnsible(name)) return [];
    const message = `the environment variable ${name} is empty here; give it a value, or "", under env in the entry for ${kind}`;
    return warningAt(at, 'unpassed-variable', message);
  });
}
