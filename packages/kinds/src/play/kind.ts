import { credentialsAmong, leavesOf, type ObjectRef } from '@tenantry/model';
import type { ExplainContext, Layers, UnitKind } from '@tenantry/pipeline';
import { ANSIBLEEE, PLAY, readPlays } from './read.ts';
import { advancePlay } from './run/advance.ts';
import { imaginedPlayState, planRuns } from './run/plan-runs.ts';
import { playsOf } from './run/plays.ts';
import { providersOfPlay } from './run/providers.ts';
import { MissingInputError, readPlaySecrets } from './run/secrets.ts';
import type { PlayUnit } from './unit.ts';

/** An Ansible playbook that runs when it changes, or on a schedule. */
export const playKind: UnitKind<PlayUnit> = {
  type: 'play',
  idForm: '<name>',
  definitions: [PLAY, ANSIBLEEE],
  round: 'ansible',
  read: readPlays,
  credentialsOf: ({ definition }) => credentialsAmong(definition?.spec.vars),
  runner: {
    everyPass: true,
    reconcile: advancePlay,
    providersOf: providersOfPlay,
    follow: (engine, catalog) => playsOf(engine)?.follow(catalog),
  },
  amendPlan: planRuns,
  imaginedRecordOf: (unit) => ({ play: imaginedPlayState(unit) }),
  layersOf: playLayersOf,
  ansibleContentsOf: ({ definition }) => (definition ? [definition.content] : []),
  objectsReadBy,
};

function objectsReadBy({ definition }: PlayUnit): Omit<ObjectRef, 'apiVersion'>[] {
  if (!definition) return [];
  const { varsFrom, sshKey, vaultPassword, inventory, serviceAccount } = definition.spec;
  const secrets = [
    ...varsFrom,
    sshKey,
    vaultPassword,
    inventory && 'secret' in inventory ? inventory.secret : undefined,
  ];
  return [
    ...secrets.flatMap((secret) => (secret ? { ...secret, kind: 'Secret' } : [])),
    ...(serviceAccount ? [{ ...serviceAccount, kind: 'ServiceAccount' }] : []),
  ];
}

async function playLayersOf({ definition, locate, vars: own }: PlayUnit, { view }: ExplainContext): Promise<Layers> {
  const cluster = view?.cluster;
  const found: Layers = { layers: [], flat: true, notes: [] };
  if (!definition) return found;
  const { inventory, sshKey, vaultPassword, serviceAccount, ...spec } = definition.spec;
  for (const [index, ref] of spec.varsFrom.entries()) {
    const name = `Secret ${ref.namespace}/${ref.name}`;
    try {
      if (!cluster) throw new MissingInputError('no cluster was asked');
      const { vars } = await readPlaySecrets(cluster, { ...spec, varsFrom: [ref] });
      found.layers.push({ name, values: vars, locate: () => locate(['spec', 'varsFrom', index]), secret: true });
    } catch (error) {
      if (!(error instanceof MissingInputError)) throw error;
      found.notes.push(`the variables of ${name} are left out: ${error.message}`);
    }
  }
  found.layers.push(own);
  return { ...found, secrets: found.layers.flatMap(({ secret, values }) => (secret ? leavesOf(values) : [])) };
}
