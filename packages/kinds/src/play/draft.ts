import { type Definition, type Draft, layerIn, scheduleFault, validate } from '@tenantry/catalog';
import {
  digestOf,
  errorAt,
  isError,
  type PlaySpec,
  type SecretRef,
  SYSTEM_NAMESPACE,
  textAt,
  valueAt,
} from '@tenantry/model';
import type { Contents } from '../ansible/contents.ts';
import { readInventory } from './inventory.ts';
import { Play, type WrittenPlay } from './schema.ts';
import type { PlayUnit } from './unit.ts';

const DEFAULT_TIMEOUT_MS = 30 * 60_000;
const DEFAULT_RETRIES = 2;

export function playIdOf({ name, namespace }: { name: string; namespace?: string }): string {
  return namespace ? `play/${namespace}/${name}` : `play/${name}`;
}

/** The playbook is analysed whatever else is wrong, so that its files are still known to be Ansible's. */
export async function draftPlay(definition: Definition, contents: Contents): Promise<Draft<PlayUnit>> {
  const { manifest, locate } = definition;
  const { object, source } = manifest;
  const { namespace } = object.metadata;
  const home = namespace ?? SYSTEM_NAMESPACE;
  const { value, diagnostics } = validate(Play, { value: object, source, locate }, 'invalid-play');

  const schedule = textAt(object, 'spec', 'schedule');
  const fault = schedule === undefined ? undefined : await scheduleFault(schedule);
  if (fault) diagnostics.push(errorAt(locate(['spec', 'schedule']), 'invalid-play', `spec.schedule ${fault}`));

  const written = textAt(object, 'spec', 'requirements');
  const requirements = written ? await contents.find(locate(['spec', 'requirements']), written) : undefined;
  if (written && requirements?.kind !== 'file') {
    const message = `requirements "${written}" is not a file of the repository`;
    diagnostics.push(errorAt(locate(['spec', 'requirements']), 'invalid-path', message));
  }

  const { inventory, uses = [], errors = [] } = await readInventory(definition, home, contents);
  const playbook = Play.shape.spec.shape.playbook.safeParse(valueAt(object, 'spec', 'playbook')).data;
  const analysis =
    playbook === undefined
      ? undefined
      : await contents.analyse({
          ...(await contents.playbookAt(definition, 'playbook')),
          playbook,
          alsoUses: uses,
          release: value?.spec.ansible,
          requirements: requirements?.kind === 'file' ? requirements.path : undefined,
        });
  if (!analysis) contents.skip(source);
  const problems = [...definition.errors, ...diagnostics, ...errors, ...(analysis?.diagnostics ?? [])];

  const content = problems.some(isError) ? undefined : analysis?.content;
  const play = value && content && { spec: { ...specOf(value.spec, home), inventory }, content };
  const id = playIdOf(object.metadata);
  const vars = { name: id.replace('/', ' '), values: play?.spec.vars ?? {} };
  return {
    id,
    body: {
      type: 'play',
      source,
      locate,
      vars: layerIn(definition, vars, { field: ['vars'], flat: true }),
      definition: play,
    },
    definitions: [definition],
    inputs: play ? [digestOf(play.spec), play.content.digest] : [definition.digest],
    errors: problems.filter(isError),
    warnings: problems.filter((problem) => !isError(problem)),
  };
}

function specOf(written: WrittenPlay, namespace: string): PlaySpec {
  const { sshKey, vaultPassword, serviceAccountName } = written;
  const refTo = (ref: { secret: string; key?: string }, key?: string): SecretRef => ({
    namespace,
    name: ref.secret,
    key: ref.key ?? key,
  });
  return {
    vars: written.vars ?? {},
    varsFrom: (written.varsFrom ?? []).map((ref) => refTo(ref)),
    sshKey: sshKey ? refTo(sshKey, 'ssh-privatekey') : undefined,
    knownHosts: written.knownHosts ?? undefined,
    vaultPassword: vaultPassword ? refTo(vaultPassword, 'password') : undefined,
    serviceAccount: serviceAccountName ? { namespace, name: serviceAccountName } : undefined,
    ansible: written.ansible,
    schedule: written.schedule ?? undefined,
    timeoutMs: written.timeout ?? DEFAULT_TIMEOUT_MS,
    retries: written.retries ?? DEFAULT_RETRIES,
  };
}
