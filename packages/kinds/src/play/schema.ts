import {
  dataMap,
  duration,
  form,
  head,
  objectName,
  refusedKey,
  SCHEDULE_FORM,
  SCHEDULE_RULE,
  strictMap,
} from '@tenantry/catalog';
import { DNS_LABEL, isJsonObject, type Json, type JsonObject } from '@tenantry/model';
import { release } from '../ansible/release.ts';
import * as z from 'zod';

const MAX_RETRIES = 10;
/** Timers overflow at a little under 25 days. */
const LONGEST_TIMEOUT_MS = 7 * 86_400_000;

const key = z.string().regex(/^[\w.-]+$/, 'must be a key of a Secret: letters, digits, "-", "_" and "."');
const secretName = objectName.describe("A Secret in the play's namespace.");
const secret = strictMap({ secret: secretName, key: key.optional().describe('One key of it.') });

export const SecretInventory = strictMap({
  secret: secretName,
  key: key.describe('The key that holds the inventory.'),
});

export const ClusterInventory = strictMap({
  cluster: z.literal(true).describe("Takes the cluster's own inventory."),
  namespaces: z
    .array(z.string().regex(DNS_LABEL, 'must be the name of a namespace'))
    .default([])
    .describe('Only the hosts of these namespaces.'),
});

export const inventory = z.custom<string | JsonObject>(
  (value) => (typeof value === 'string' && value.trim() !== '') || isJsonObject(value),
  'must be text, a map of groups, a path that starts with ./, or {secret, key}',
);

/** The forms that `readInventory` tells apart. */
export const inventoryForms = z.union([
  z.string().min(1),
  SecretInventory,
  ClusterInventory,
  dataMap.meta({
    properties: {
      secret: { not: { type: 'string' } },
      key: { not: { type: 'string' } },
      cluster: { not: { const: true } },
    },
  }),
]);

const spec = strictMap({
  playbook: z
    .custom<Json>(
      (value) => typeof value === 'string' || (typeof value === 'object' && value !== null),
      'must be a path, a collection name, a list of plays or one play',
    )
    .meta({ type: ['string', 'array', 'object'] })
    .describe("A path that starts with ./ or ../, a collection's playbook, or a list of plays or one play, inline."),
  vars: dataMap.nullish().describe('Extra variables. They win over varsFrom.'),
  varsFrom: z
    .array(secret)
    .nullish()
    .describe('Variables from Secrets: one for each key, or with a key, the YAML map in it. Later ones win.'),
  inventory: inventory
    .nullish()
    .describe('Text, a map of groups, a path, {secret, key} or {cluster: true}. Default: a local localhost.'),
  sshKey: secret.nullish().describe('The SSH key. The key of the Secret is ssh-privatekey by default.'),
  knownHosts: z.string().nullish().describe('The text of a known_hosts file.'),
  vaultPassword: secret.nullish().describe('The vault password. The key of the Secret is password by default.'),
  requirements: z.string().min(1, 'cannot be empty').nullish().describe('The path of a requirements.yml.'),
  ansible: release
    .optional()
    .describe('sdk for an ansible-core before 2.19, current for a later one. Default: the first on PATH.'),
  serviceAccountName: objectName.optional().describe("Who the play is to the cluster. Default: Tenantry's own rights."),
  schedule: z
    .string()
    .meta(form(SCHEDULE_FORM, SCHEDULE_RULE))
    .nullish()
    .describe('Five cron fields, or a name such as @daily, in UTC.'),
  timeout: duration
    .refine((ms) => ms >= 1000 && ms <= LONGEST_TIMEOUT_MS, 'must be from 1s to 7d')
    .optional()
    .describe('For one attempt, from 1s to 7d. Default: 30m.'),
  retries: z
    .int('must be a whole number')
    .min(0, 'cannot be negative')
    .max(MAX_RETRIES, `can be at most ${MAX_RETRIES}`)
    .optional()
    .describe('Further attempts after a failure. Default: 2.'),
  playbookContents: refusedKey('belongs to OpenStackAnsibleEE; a Play has "playbook"'),
  extraVars: refusedKey('belongs to OpenStackAnsibleEE; a Play has "vars"'),
});

export const Play = strictMap({
  ...head,
  metadata: head.metadata.extend({ name: objectName }),
  spec: spec.describe('What to run, and with what.'),
});

export type WrittenPlay = z.infer<typeof spec>;
