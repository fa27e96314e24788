import assert from 'node:assert';
import { successfulBody } from '../api-response.ts';
import { eventually } from '../eventually.ts';
import type { ClusterRequest } from './request.ts';

const API = '/apis/admissionregistration.k8s.io/v1';
const name = 'sandbox-marker';
const rule = { apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] };
/** By resource, a policy that refuses every new ConfigMap. */
const MARKER = {
  validatingadmissionpolicies: { matchConstraints: { resourceRules: [rule] }, validations: [{ expression: 'false' }] },
  validatingadmissionpolicybindings: { policyName: name, validationActions: ['Deny'] },
};

/**
 * The API server enforces a deleted policy for about a second more, and does not show when it stops. It reads changes
 * in order, so they have all taken effect once a later policy has come and gone.
 */
export async function outwaitDeletedPolicies(request: ClusterRequest): Promise<void> {
  const probeAnswers = (status: number): Promise<void> =>
    eventually(async () => {
      const answer = await request('POST', '/api/v1/namespaces/default/configmaps?dryRun=All', { metadata: { name } });
      assert.equal(answer.status, status);
      assert(answer.text.includes(name));
    });
  for (const [resource, spec] of Object.entries(MARKER))
    successfulBody(await request('POST', `${API}/${resource}`, { metadata: { name }, spec }), resource);
  await probeAnswers(422);
  for (const resource of Object.keys(MARKER))
    successfulBody(await request('DELETE', `${API}/${resource}/${name}`), resource);
  await probeAnswers(201);
}
