import {
  ciphertextPaths,
  describeRef,
  errorAt,
  holdsCiphertext,
  type KubeObject,
  refOf,
  secretValuesOf,
  summarize,
} from '@tenantry/model';
import type { SurveyedUnit } from './surveyed-unit.ts';

/** The last guard: however an encrypted value came into an object, it is not applied. */
export function blockCiphertext(surveyed: SurveyedUnit): void {
  const { due, obstacle, manifests = [], helm } = surveyed;
  if (!due || obstacle) return;
  const errors = [...manifests, ...(helm?.hooks ?? [])]
    .filter(({ object }) => isEncrypted(object))
    .map(({ object, source }) => {
      const message = `${describeRef(refOf(object))} holds SOPS ciphertext; only Secrets among plain manifests, and valuesFiles, are decrypted`;
      return errorAt(source, 'invalid-encryption', message);
    });
  surveyed.diagnostics.push(...errors);
  if (errors.length > 0) surveyed.obstacle = { state: 'Blocked', message: summarize(errors), lasting: true };
}

function isEncrypted(object: KubeObject): boolean {
  return ciphertextPaths(object).length > 0 || secretValuesOf(object).some(holdsCiphertext);
}
