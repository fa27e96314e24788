import { join } from 'node:path';
import { toolPath } from '@tenantry/toolchain';
import { successfulBody, type ApiBody } from '../api-response.ts';
import { freePort } from '../ports.ts';
import { run } from '../run.ts';
import { inServerHome } from '../server-home.ts';
import { readWrites, type ClusterWrite } from './audit.ts';
import { startApiServer, startControllers, startEtcd } from './control-plane.ts';
import { writeClusterFiles } from './files.ts';
import { createRequest, type ClusterRequest } from './request.ts';

export interface SandboxCluster {
  readonly server: string;
  readonly caFile: string;
  /** The administrator's token, which `kubeconfig`, `request`, `get` and `kubectl` use. */
  readonly token: string;
  readonly kubeconfig: string;
  /** For the code under test: a second administrator, `tenantry`. */
  readonly productKubeconfig: string;
  readonly request: ClusterRequest;
  /** The object at an API path, or undefined if there is none. */
  get(path: string): Promise<ApiBody>;
  kubectl(args: readonly string[], options?: { input?: string }): Promise<string>;
  /** Every write that `tenantry` has attempted so far, except those with `dryRun=All` in the URL. */
  writes(): Promise<ClusterWrite[]>;
  /** Kills the API server and starts it again with the same port, certificate and data. */
  restartApiServer(): Promise<void>;
  stop(): Promise<void>;
}

/** Without controllers it starts sooner, but namespaces are never deleted and garbage is not collected. */
export function startCluster({ controllers = true } = {}): Promise<SandboxCluster> {
  return inServerHome('cluster', async (home) => {
    const port = await freePort();
    const server = `https://127.0.0.1:${port}`;
    const files = await writeClusterFiles(home.dir, server);
    const request = createRequest(server, files);
    const settings = { files, port, request, etcdUrl: await startEtcd(home) };
    let apiServer = await startApiServer(home, settings);
    if (controllers) await startControllers(home, files, request);

    const { caFile, token, kubeconfig, productKubeconfig } = files;
    const kubectlOptions = ['--kubeconfig', kubeconfig, '--cache-dir', join(home.dir, 'kubectl')];
    return {
      server,
      caFile,
      token,
      kubeconfig,
      productKubeconfig,
      request,
      async get(path) {
        const response = await request('GET', path);
        return response.status === 404 ? undefined : successfulBody(response, `GET ${path}`);
      },
      kubectl: (args, options) => run(toolPath('kubectl'), [...kubectlOptions, ...args], options),
      writes: () => readWrites(files.auditLog),
      async restartApiServer() {
        await apiServer.stop('SIGKILL');
        apiServer = await startApiServer(home, settings);
      },
      stop: home.stop,
    };
  });
}
