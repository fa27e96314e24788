import { textAt } from '@tenantry/model';
import type { KubeClient } from './client.ts';
import { ApiError } from './errors.ts';

const TYPE = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };

/** The name that the cluster knows these credentials by. Undefined if it does not tell, as before Kubernetes 1.28. */
export async function whoAmI(client: KubeClient): Promise<string | undefined> {
  const resource = { ...TYPE, plural: 'selfsubjectreviews', namespaced: false };
  try {
    return textAt(await client.create({ resource, name: '' }, TYPE), 'status', 'userInfo', 'username');
  } catch (error) {
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}
