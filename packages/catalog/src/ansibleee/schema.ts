import { DNS_LABEL_RULE, isDnsLabel, isJsonObject, type Json, type JsonObject, textAt } from '@tenantry/model';
import * as z from 'zod';
import { objectName } from '../ansible/names.ts';
import { head } from '../tenant-schema.ts';
import { dataMap, strictMap } from '../validate.ts';

export const WITHOUT_EFFECT = ['debug', 'ttlSecondsAfterFinished', 'configs'] as const;

const DEBUGGER = 'ANSIBLE_ENABLE_TASK_DEBUGGER';

const text = z.string().nullish();
const flag = z.boolean().nullish();
const texts = z.array(z.string()).nullish();
const having = (key: string): z.ZodType<JsonObject> =>
  dataMap.refine((item) => Boolean(textAt(item, key)), `needs a ${key}`);

const playbook = z
  .custom<Json>(
    (value) => typeof value === 'string' || Array.isArray(value) || isJsonObject(value),
    'must be a playbook',
  )
  .nullish();

const roles = strictMap({
  name: text,
  hosts: text,
  strategy: text,
  any_errors_fatal: flag,
  become: flag,
  gather_facts: flag,
  tasks: z.array(dataMap).nullish(),
});

const extraMount = strictMap({
  volumes: z.array(having('name')),
  mounts: z.array(having('mountPath')),
  extraVolType: text,
  propagation: texts,
});

const spec = strictMap({
  playbookContents: playbook,
  playbook: z
    .string()
    .regex(
      /^(?:[^\p{Cc}-]\P{Cc}*)?$/u,
      'must be a path or a collection name; put a playbook itself in playbookContents',
    )
    .nullish(),
  image: text,
  args: texts,
  name: z
    .string()
    .refine((name) => name === '' || isDnsLabel(name), `must be ${DNS_LABEL_RULE}`)
    .nullish(),
  inventory: text,
  extraVars: dataMap.nullish(),
  cmdLine: text,
  env: z
    .array(
      having('name').refine(
        ({ name }) => name !== DEBUGGER,
        `sets ${DEBUGGER}, which would wait for input for ever; remove it`,
      ),
    )
    .nullish(),
  envConfigMapName: text,
  restartPolicy: z.enum(['Never', 'OnFailure']).nullish(),
  backoffLimit: z.int('must be a whole number').min(0, 'cannot be negative').nullish(),
  preserveJobs: flag,
  uid: z.int('must be a whole number').nullish(),
  serviceAccountName: text,
  initContainers: z.array(having('name')).nullish(),
  dnsConfig: dataMap.nullish(),
  networkAttachments: z.array(objectName).nullish(),
  extraMounts: z.array(extraMount).nullish(),
  play: playbook,
  roles: roles.nullish(),
  debug: z.unknown().optional(),
  ttlSecondsAfterFinished: z.unknown().optional(),
  configs: z.unknown().optional(),
});

const name = objectName.max(63, 'can have at most 63 characters, as it becomes a label');

export const AnsibleEE = strictMap({ ...head, metadata: head.metadata.extend({ name }), spec });

export type AnsibleEESpec = z.infer<typeof spec>;
