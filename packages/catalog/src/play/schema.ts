import { isJsonObject, type Json, type JsonObject } from '@tenantry/model';
import * as z from 'zod';
import { objectName } from '../ansible/names.ts';
import { duration } from '../settings-schema.ts';
import { head } from '../tenant-schema.ts';
import { dataMap, refusedKey, strictMap } from '../validate.ts';

const MAX_RETRIES = 10;
/** Timers overflow at a little under 25 days. */
const LONGEST_TIMEOUT_MS = 7 * 86_400_000;

const key = z.string().regex(/^[\w.-]+$/, 'must be a key of a Secret: letters, digits, "-", "_" and "."');
const secret = strictMap({ secret: objectName, key: key.optional() });

export const SecretInventory = strictMap({ secret: objectName, key });

const spec = strictMap({
  playbook: z.custom<Json>(
    (value) => typeof value === 'string' || (typeof value === 'object' && value !== null),
    'must be a path, a collection name, a list of plays or one play',
  ),
  vars: dataMap.nullish(),
  varsFrom: z.array(secret).nullish(),
  inventory: z
    .custom<string | JsonObject>(
      (value) => (typeof value === 'string' && value.trim() !== '') || isJsonObject(value),
      'must be text, a map of groups, a path that starts with ./, or {secret, key}',
    )
    .nullish(),
  sshKey: secret.nullish(),
  knownHosts: z.string().nullish(),
  vaultPassword: secret.nullish(),
  requirements: z.string().min(1, 'cannot be empty').nullish(),
  serviceAccountName: objectName.optional(),
  schedule: z.string().nullish(),
  timeout: duration.refine((ms) => ms >= 1000 && ms <= LONGEST_TIMEOUT_MS, 'must be from 1s to 7d').optional(),
  retries: z
    .int('must be a whole number')
    .min(0, 'cannot be negative')
    .max(MAX_RETRIES, `can be at most ${MAX_RETRIES}`)
    .optional(),
  playbookContents: refusedKey('belongs to OpenStackAnsibleEE; a Play has "playbook"'),
  extraVars: refusedKey('belongs to OpenStackAnsibleEE; a Play has "vars"'),
});

export const Play = strictMap({ ...head, metadata: head.metadata.extend({ name: objectName }), spec });

export type WrittenPlay = z.infer<typeof spec>;
