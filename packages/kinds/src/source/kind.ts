import {
  convert,
  type Definition,
  definitionsIn,
  type DefinitionType,
  distinct,
  dnsLabel,
  type Draft,
  OWN_VERSION,
  validate,
} from '@tenantry/catalog';
import {
  DNS_LABEL_RULE,
  errorAt,
  isDnsLabel,
  sourceHomeOf,
  sourceIdOf,
  type TeamSource,
  type Unit,
} from '@tenantry/model';
import type { UnitKind } from '@tenantry/pipeline';
import { SourceDocument } from './schema.ts';

export interface SourceUnit extends Unit {
  type: 'source';
  /** With errors, only its names hold. */
  repository: TeamSource | undefined;
}

const SOURCE: DefinitionType = {
  apiVersion: OWN_VERSION,
  kind: 'Source',
  name: 'source',
  idOf,
  teamRefusal: { cause: "names a repository that Tenantry's credentials may fetch" },
  jsonSchema: () => ({ body: convert(SourceDocument), name: convert(dnsLabel) }),
};

/** A team's own repository. It has no objects: its state tells whether the repository can be read. */
export const sourceKind: UnitKind<SourceUnit> = {
  type: 'source',
  idForm: '<tenant>/<name>',
  definitions: [SOURCE],
  read: (files) => ({ drafts: distinct(definitionsIn(files, SOURCE).map(draftSource), 'invalid-source') }),
  objectsOf: () => [],
  teamSourceOf: ({ repository }) => repository,
};

function idOf({ name, namespace = '' }: { name: string; namespace?: string }): string {
  return sourceIdOf(sourceHomeOf(namespace, name));
}

function draftSource(definition: Definition): Draft<SourceUnit> {
  const { locate } = definition;
  const { object, source } = definition.manifest;
  const { name, namespace: team = '' } = object.metadata;
  const id = idOf(object.metadata);
  const { value, diagnostics } = validate(SourceDocument, { value: object, source, locate }, 'invalid-source');
  const misnamed = Object.entries({ name, namespace: team }).flatMap(([field, text]) => {
    const rule = field === 'name' ? `be ${DNS_LABEL_RULE}` : 'be the name of the tenant whose repository this is';
    const message = `metadata.${field} must ${rule}`;
    return isDnsLabel(text) ? [] : errorAt(locate(['metadata', field]), 'invalid-source', message);
  });
  const { secretRef, repo = '', path = '.', ...ref } = value?.spec ?? {};
  const repository = { id, home: sourceHomeOf(team, name), team, repo, path, ...ref, secretName: secretRef?.name };
  return {
    id,
    body: { type: 'source', source, repository: misnamed.length === 0 ? repository : undefined },
    definitions: [definition],
    inputs: [definition.digest],
    errors: [...definition.errors, ...misnamed, ...diagnostics],
  };
}
