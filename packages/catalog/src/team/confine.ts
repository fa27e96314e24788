import { type Diagnostic, digestOf, errorAt, memoized, startOf } from '@tenantry/model';
import type { FoundFile } from '../discover.ts';
import type { Definition } from '../parse-file.ts';
import { type Confinement, teamFault } from './policy.ts';

const NO_WATCHES =
  "a watch runs with Tenantry's own rights, so a team's directory cannot hold one; ask the platform's owners to add it";
const NO_PLAY =
  "a Play runs with Tenantry's own rights, and a team's plays run only as Jobs in its namespace; write an OpenStackAnsibleEE (ansibleee.openstack.org/v1beta1) with spec.image and spec.playbookContents";

/**
 * A file as its team may have it. What is refused leaves only an error, so nothing later can take it for a flavor,
 * a CRD or a claim. What stays is in the team's namespace, and so is the id of any unit made from it.
 */
export function confine(file: FoundFile, confinement: Confinement): FoundFile {
  const { team } = confinement;
  const errors = [...file.errors];
  if (file.watches) errors.unshift(errorAt(startOf(file.path), 'team-refused', NO_WATCHES));
  const definitions = file.definitions.flatMap((definition) => {
    const refusal = refusalOf(definition, confinement);
    if (!refusal) return inNamespace(definition, team);
    if (definition.role === 'release' || definition.role === 'ansibleee') {
      return { ...inNamespace(definition, team), errors: [refusal, ...definition.errors] };
    }
    errors.push(refusal);
    return [];
  });
  const unreadable = file.unreadable && { ...file.unreadable, team };
  return { ...file, definitions, errors, watches: undefined, unreadable };
}

function refusalOf({ role, manifest, locate }: Definition, confinement: Confinement): Diagnostic | undefined {
  const fault = role === 'play' ? { field: ['kind'], message: NO_PLAY } : teamFault(manifest.object, confinement);
  return fault && errorAt(locate(fault.field), 'team-refused', fault.message);
}

const inNamespace = memoized((definition: Definition, namespace: string): Definition => {
  const { manifest } = definition;
  const object = { ...manifest.object, metadata: { ...manifest.object.metadata, namespace } };
  return { ...definition, manifest: { ...manifest, object }, digest: digestOf([definition.digest, namespace]) };
});
