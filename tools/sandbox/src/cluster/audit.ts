import { readFile } from 'node:fs/promises';

export interface ClusterWrite {
  readonly verb: string;
  readonly uri: string;
}

export const productUser = 'tenantry';

/** Requests are logged before they are handled, so the log is complete by the time a client has its answer. */
export const auditPolicy = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['ResponseStarted', 'ResponseComplete', 'Panic'],
  rules: [
    // Access and token reviews are questions sent with POST.
    { level: 'None', resources: [{ group: 'authorization.k8s.io' }, { group: 'authentication.k8s.io' }] },
    { level: 'Metadata', users: [productUser], verbs: ['create', 'update', 'patch', 'delete', 'deletecollection'] },
  ],
};

export async function readWrites(auditLog: string): Promise<ClusterWrite[]> {
  const completeLines = (await readFile(auditLog, 'utf8')).split('\n').slice(0, -1);
  return completeLines
    .map((line) => JSON.parse(line) as { verb: string; requestURI: string })
    .filter(({ requestURI }) => !/[?&]dryRun=All(&|$)/.test(requestURI))
    .map(({ verb, requestURI }) => ({ verb, uri: requestURI }));
}
