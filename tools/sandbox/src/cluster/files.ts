import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { auditPolicy, productUser } from './audit.ts';

export interface ClusterFiles {
  readonly token: string;
  readonly kubeconfig: string;
  readonly productKubeconfig: string;
  /** Written by the API server when it first starts. */
  readonly caFile: string;
  readonly tokenFile: string;
  readonly signingKey: string;
  readonly auditPolicy: string;
  readonly auditLog: string;
}

export async function writeClusterFiles(dir: string, server: string): Promise<ClusterFiles> {
  const write = async (name: string, content: string | Buffer): Promise<string> => {
    await writeFile(join(dir, name), content, { mode: 0o600 });
    return join(dir, name);
  };
  const caFile = join(dir, 'apiserver.crt');
  const kubeconfigFor = (user: string, token: string): string =>
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'sandbox', cluster: { server, 'certificate-authority': caFile } }],
      users: [{ name: user, user: { token } }],
      contexts: [{ name: 'sandbox', context: { cluster: 'sandbox', user } }],
      'current-context': 'sandbox',
    });
  const tokenLine = (user: string, token: string): string => `${token},${user},${user},system:masters\n`;
  const token = randomUUID();
  const productToken = randomUUID();
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return {
    token,
    caFile,
    kubeconfig: await write('admin.kubeconfig', kubeconfigFor('admin', token)),
    productKubeconfig: await write('tenantry.kubeconfig', kubeconfigFor(productUser, productToken)),
    tokenFile: await write('tokens.csv', tokenLine('admin', token) + tokenLine(productUser, productToken)),
    signingKey: await write('service-accounts.key', privateKey.export({ type: 'sec1', format: 'pem' })),
    auditPolicy: await write('audit-policy.json', JSON.stringify(auditPolicy)),
    auditLog: await write('audit.log', ''),
  };
}
