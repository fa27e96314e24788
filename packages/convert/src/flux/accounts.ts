import { listAt, stringifyJson, textAt } from '@tenantry/model';
import type { Context } from '../model.ts';
import { type Definition, FLUX_NAMESPACE, lineageOf, namespaceOf, specAt } from './objects.ts';
import type { Walk } from './walk.ts';

const CONTROLLERS = ['kustomize-controller', 'helm-controller'].map((name) => `${FLUX_NAMESPACE}/${name}`);
const DEFAULT_ACCOUNT = /--default-service-account=([\w.-]+)|defaultServiceAccount\W+([\w.-]+)|\bmultitenant"?: ?true/;

/** Tenantry applies with its own rights, so whatever Flux confines to a service account needs a person's decision. */
export async function listConfined({ findings, source }: Context, walk: Walk): Promise<void> {
  const definitions = [...walk.definitions.values()];
  // Flux's controllers are set up by a patch of their Deployments, by a chart's values or by a FluxInstance.
  const settings = definitions.map(({ object }) => stringifyJson(object));
  for (const file of new Set(walk.syncs.flatMap(({ files }) => files)))
    settings.push(((await source.text(file)) ?? '').replace(/#.*/g, ''));
  const found = settings.map((text) => DEFAULT_ACCOUNT.exec(text)).find(Boolean);
  const fallback = found ? (found[1] ?? found[2] ?? 'default') : undefined;
  const admins = new Set([...CONTROLLERS, ...clusterAdminsIn(walk)]);

  function accountOf(definition: Definition): string | undefined {
    const name = textAt(specAt(definition, 'serviceAccountName')) || (definition.parent && fallback);
    const account = name && `${namespaceOf(definition)}/${name}`;
    return account && !admins.has(account) ? account : undefined;
  }
  for (const definition of definitions.filter(({ object }) => ['Kustomization', 'HelmRelease'].includes(object.kind))) {
    const account = lineageOf(definition).map(accountOf).find(Boolean);
    if (account === undefined) continue;
    const advice = "move it into a team's directory, which confines it to a tenant, or accept Tenantry's rights";
    findings.edit(
      definition.origin,
      ['spec', 'serviceAccountName'],
      `Flux confines it to the service account ${account}; ${advice}`,
    );
  }
}

function clusterAdminsIn({ objects }: Walk): string[] {
  return [...objects.values()]
    .filter(
      ({ object }) => object.kind === 'ClusterRoleBinding' && textAt(object, 'roleRef', 'name') === 'cluster-admin',
    )
    .flatMap(({ object }) => listAt(object, 'subjects'))
    .filter((subject) => textAt(subject, 'kind') === 'ServiceAccount')
    .map((subject) => `${textAt(subject, 'namespace') ?? ''}/${textAt(subject, 'name') ?? ''}`);
}
