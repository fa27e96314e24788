import { type Json, type JsonObject, listAt, textAt, valueAt } from '@tenantry/model';
import type { Findings, Origin } from '../findings.ts';
import { unlessEmpty } from '../release-file.ts';
import { type Found, nameOf } from './definitions.ts';

/** A Release has Tenantry's own rights, so one whose project held it back is not applied until someone has decided. */
export function reportProject(
  findings: Findings,
  origin: Origin,
  application: JsonObject,
  projects: readonly Found[],
): void {
  const name = textAt(application, 'spec', 'project') || 'default';
  const project = projects.find(({ object }) => nameOf(object) === name);
  if (!project) {
    const message =
      "its project is not in these files; if that confined it, move it into a team's directory, or it has all of Tenantry's rights";
    if (name !== 'default') findings.note(origin, ['spec', 'project'], message);
    return;
  }
  const { spec } = project.object;
  const isSet = (key: string): boolean => unlessEmpty({ ...(valueAt(spec, key) as object) }) !== undefined;
  const edit = (key: string, message: string): void =>
    findings.edit(origin, project.document.locate(['spec', key]), `the project ${name} ${message}`);

  const limit = limitIn(spec, isSet);
  if (limit)
    edit(
      limit,
      "confined it, and a Release has all of Tenantry's rights; move it into a team's directory, or accept that",
    );
  if (isSet('syncWindows')) edit('syncWindows', 'has sync windows; write them as "freeze" in tenantry.yaml');
  for (const key of ['signatureKeys', 'sourceIntegrity'].filter(isSet))
    edit(key, 'wants signed commits; give the service those keys');
}

/** The first field that keeps an application from some namespace or kind. */
function limitIn(spec: Json | undefined, isSet: (key: string) => boolean): string | undefined {
  const allowsAll = (key: string): boolean =>
    listAt(spec, key).some(
      (entry) =>
        textAt(entry, 'group') === '*' && textAt(entry, 'kind') === '*' && (textAt(entry, 'name') ?? '*') === '*',
    );
  const namespaces = listAt(spec, 'destinations').map((entry) => textAt(entry, 'namespace') ?? '');
  if (!namespaces.includes('*') || namespaces.some((name) => name.startsWith('!'))) return 'destinations';
  if (!allowsAll('clusterResourceWhitelist')) return 'clusterResourceWhitelist';
  if (isSet('namespaceResourceWhitelist') && !allowsAll('namespaceResourceWhitelist'))
    return 'namespaceResourceWhitelist';
  return ['clusterResourceBlacklist', 'namespaceResourceBlacklist', 'destinationServiceAccounts'].find(isSet);
}
