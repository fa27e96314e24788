import { posix } from 'node:path';
import { holdsCiphertext, placeInSource, readText, readYaml, stringifyJson } from '@tenantry/model';
import type { Snapshot, UnitKind } from '@tenantry/pipeline';
import { readManifests } from './read.ts';
import { resolveEncryptedSecrets } from './sops-secrets.ts';
import type { ManifestsUnit } from './unit.ts';

/** The plain objects of one directory. */
export const manifestsKind: UnitKind<ManifestsUnit> = {
  type: 'manifests',
  idForm: '<directory>',
  read: readManifests,
  allowedInTeams: true,
  objectsOf: ({ manifests }) => manifests,
  resolve: resolveEncryptedSecrets,
  programsOf: ({ manifests }) =>
    manifests.some(({ object }) => holdsCiphertext(stringifyJson(object))) ? ['sops'] : [],
  traitsOf: () => ({ replicasChecked: true }),
  wasEmptied: hasEmptiedFile,
};

/** A directory's last file was cut to nothing rather than deleted, which is how a failed generator leaves it. */
async function hasEmptiedFile(unitId: string, snapshot: Snapshot): Promise<boolean> {
  const written = unitId.slice('manifests/'.length);
  const ofTeam = placeInSource(snapshot.catalog, written)?.source.tree;
  const tree = ofTeam ?? snapshot.tree;
  const directory = ofTeam ? written : posix.join(snapshot.path, written).replace(/\/$/, '');
  for (const [file, { type }] of tree.files) {
    if (type !== 'file' || !/\.(ya?ml|json)$/i.test(file) || posix.dirname(file) !== directory) continue;
    const text = await readText(tree, file);
    const { documents } = readYaml(typeof text === 'string' ? text : '', { file, duplicateKeys: 'last-wins' });
    if (documents.length === 0) return true;
  }
  return false;
}
