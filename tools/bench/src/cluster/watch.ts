import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { get } from 'node:https';
import { createInterface } from 'node:readline';
import type { SandboxCluster } from '@tenantry/sandbox';

const PATIENCE_MS = 120_000;

/** Opens a watch. `seen` gives the time at which the tenant's quota first allows so many pods. */
export async function watchQuota(
  cluster: SandboxCluster,
  tenant: string,
  pods: number,
): Promise<{ seen: Promise<number> }> {
  // With no version, the watch fails while the server's cache of a quiet kind lags behind etcd.
  const request = get(`${cluster.server}/api/v1/namespaces/${tenant}/resourcequotas?watch=1&resourceVersion=0`, {
    agent: false,
    ca: await readFile(cluster.caFile),
    headers: { authorization: `Bearer ${cluster.token}` },
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const [response] = (await once(request, 'response')) as [IncomingMessage];
  const seen = new Promise<number>((resolve, reject) => {
    let last = '';
    const fail = (): void =>
      reject(new Error(`the quota of ${tenant} never came to allow ${pods} pods; the watch ended with:\n${last}`));
    request.on('error', fail).on('close', fail);
    createInterface({ input: response })
      .on('error', fail)
      .on('line', (line) => {
        last = line;
        const { object } = JSON.parse(line) as { object: { spec?: { hard?: { pods?: string } } } };
        // The server writes 2000 as 2k.
        if (object.spec?.hard?.pods?.replace(/k$/, '000') !== String(pods)) return;
        resolve(performance.now());
        request.destroy();
      });
  });
  // A scenario that fails for another reason leaves it unread.
  seen.catch(() => undefined);
  return { seen };
}
