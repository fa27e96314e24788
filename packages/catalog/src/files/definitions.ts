import {
  type Diagnostic,
  didYouMean,
  type Environment,
  groupBy,
  groupOf,
  type JsonObject,
  type Kind,
  type Manifest,
  memoized,
  OWN_GROUP,
  type TypeRef,
  type YamlDocument,
} from '@tenantry/model';
import type { JsonSchema } from '../schema/validate.ts';

export const OWN_VERSION = 'tenantry.dev/v1alpha1';
const RECORDS = ['Unit', 'Instance'];

/** A type of object that a kind reads, and that is so never applied as it stands. */
export interface DefinitionType extends TypeRef {
  /** For messages, and for `tenantry schema <name>`. */
  name: string;
  /** The key of `overrides` that names one. For a definition that makes a unit, it is the unit's id. */
  idOf?(metadata: { name: string; namespace?: string }): string;
  /** Where in `spec` Helm's values begin. */
  valuesAt?: readonly string[];
  /** The endings of other kinds in its API group. Any further kind in that group is taken for a typing error. */
  otherKinds?: readonly string[];
  /** The fields of `spec` that are written for Ansible to read. */
  ansibleFields?: readonly string[];
  /** Without it, a team's directory may hold one. Completes "Play backup …", or is a whole message. */
  teamRefusal?: { cause: string } | { message: string };
  /** What is wrong with one, taken alone. It is asked once for each version of the file. */
  check?(document: YamlDocument): Diagnostic[];
  /** For editors. `chartValues` is the schema of the tenants' chart, if that is known. */
  jsonSchema(chartValues?: JsonSchema): DefinitionSchema;
}

export interface DefinitionSchema {
  body: JsonSchema;
  /** Where `body` leaves the name to other checks. */
  name?: JsonSchema;
  /** What references in `body` point to. */
  definitions?: JsonSchema['definitions'];
}

/** A file that a kind knows by its name, and that holds no objects. */
export interface FileFormat<Content = unknown> {
  /** For `tenantry schema <name>`. */
  name: string;
  fileName: RegExp;
  /** Why a team's directory cannot hold one. */
  teamRefusal: string;
  /** An error means that some unit may be missing from `content`. */
  parse(text: string, file: string, env: Environment): { content: Content; diagnostics: Diagnostic[] };
  jsonSchema(): JsonSchema;
}

/** One object of a file. */
export interface Definition {
  /** Undefined for a plain object, which no kind has claimed. */
  type: DefinitionType | undefined;
  manifest: Manifest;
  locate: YamlDocument['locate'];
  digest: string;
  errors: readonly Diagnostic[];
  /** Set if the instance overrides it. All else is then of the merged definition. */
  override?: { shared: Definition; spec: JsonObject; locate: YamlDocument['locate'] };
}

/** The part of a kind that says which objects and files are its own. */
export interface KindSyntax extends Pick<Kind, 'type'> {
  definitions?: readonly DefinitionType[];
  files?: readonly FileFormat[];
}

export interface TypeFault {
  field: keyof TypeRef;
  code: string;
  message: string;
  /** It may be a slip for something that we know, and that something must not look removed. */
  unclear: boolean;
}

export const definitionTypesOf = memoized((kinds: readonly KindSyntax[]): readonly DefinitionType[] =>
  kinds.flatMap(({ definitions = [] }) => definitions),
);

/** Our own group comes last, as a kind of another group is known by its name alone. */
const typesByGroup = memoized((kinds: readonly KindSyntax[]) =>
  [...groupBy(definitionTypesOf(kinds), ({ apiVersion }) => groupOf(apiVersion))].sort(
    ([left], [right]) => Number(left === OWN_GROUP) - Number(right === OWN_GROUP),
  ),
);

/** What an object of this type is to the catalog. With neither a `type` nor a `fault`, it is a plain object. */
export function classify(
  kinds: readonly KindSyntax[],
  { apiVersion, kind }: TypeRef,
): { type?: DefinitionType; fault?: TypeFault } {
  const written = groupOf(apiVersion) || apiVersion;
  for (const [group, types] of typesByGroup(kinds)) {
    if (group === OWN_GROUP) {
      // Other groups have a Release or a Play too.
      if (written !== group) continue;
      if (RECORDS.includes(kind)) return { fault: reservedKind(kind) };
    }
    const type = types.find((each) => each.kind === kind);
    if (type) return type.apiVersion === apiVersion ? { type } : { fault: wrongVersion(kind, type.apiVersion) };
    if (written !== group) continue;
    const others = types.flatMap(({ otherKinds = [] }) => otherKinds);
    if (!others.some((ending) => kind.endsWith(ending)))
      return { fault: unknownKind(kind, group, [...types.map((each) => each.kind), ...others]) };
  }
  return {};
}

function reservedKind(kind: string): TypeFault {
  const message = `${kind} is a record that Tenantry keeps in the cluster; remove it from the repository`;
  return { field: 'kind', code: 'reserved-kind', message, unclear: false };
}

function wrongVersion(kind: string, expected: string): TypeFault {
  const message = `the apiVersion of ${kind} must be ${expected}`;
  return { field: 'apiVersion', code: 'wrong-api-version', message, unclear: true };
}

function unknownKind(kind: string, group: string, known: string[]): TypeFault {
  const message = `${group} has no kind "${kind}"${didYouMean(kind, known) || `; it has ${known.join(', ')}`}`;
  return { field: 'kind', code: 'unknown-kind', message, unclear: true };
}
