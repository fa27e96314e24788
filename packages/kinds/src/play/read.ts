import {
  convert,
  definitionsIn,
  type DefinitionType,
  distinct,
  type Draft,
  type FoundFile,
  OWN_VERSION,
  type ReadContext,
  type Reading,
} from '@tenantry/catalog';
import { ansibleContentsOf } from '../ansible/contents.ts';
import { draftAnsibleEE } from './ansibleee/draft.ts';
import { AnsibleEE } from './ansibleee/schema.ts';
import { draftPlay, playIdOf } from './draft.ts';
import { inventory, inventoryForms, Play } from './schema.ts';

const NO_PLAY =
  "a Play runs with Tenantry's own rights, and a team's plays run only as Jobs in its namespace; write an OpenStackAnsibleEE (ansibleee.openstack.org/v1beta1) with spec.image and spec.playbookContents";

export const PLAY: DefinitionType = {
  apiVersion: OWN_VERSION,
  kind: 'Play',
  name: 'play',
  idOf: playIdOf,
  ansibleFields: ['playbook', 'vars', 'inventory'],
  teamRefusal: { message: NO_PLAY },
  jsonSchema: () => ({
    body: convert(Play, (part, of) => {
      if (of === inventory) Object.assign(part, convert(inventoryForms));
    }),
  }),
};

/** It becomes a Job, and so a unit of plain manifests under a play's id. */
export const ANSIBLEEE: DefinitionType = {
  apiVersion: 'ansibleee.openstack.org/v1beta1',
  kind: 'OpenStackAnsibleEE',
  name: 'ansibleee',
  idOf: playIdOf,
  ansibleFields: ['playbookContents', 'play'],
  jsonSchema: () => ({ body: convert(AnsibleEE) }),
};

export async function readPlays(files: readonly FoundFile[], context: ReadContext): Promise<Reading> {
  const contents = ansibleContentsOf(files, context);
  const drafts: Draft[] = [];
  for (const definition of definitionsIn(files, PLAY, ANSIBLEEE)) {
    const draft = definition.type === PLAY ? draftPlay : draftAnsibleEE;
    drafts.push(await draft(definition, contents));
    // The files that an override has put others in place of must not become plain manifests.
    if (definition.override) await draft(definition.override.shared, contents);
  }
  return { drafts: distinct(drafts, 'duplicate-play'), remaining: contents.others };
}
