import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { type ClusterClient, createClient } from '../cluster/client.ts';
import { flags, startApiServer, startControllers, startEtcd } from '../cluster/control-plane.ts';
import { type ClusterFiles, writeClusterFiles } from '../cluster/files.ts';
import { inServerHome, type ServerHome } from '../server-home.ts';
import { startContainerd } from './containerd.ts';
import { addBusybox } from './images.ts';
import { startKubelet } from './kubelet.ts';
import { API_PORT, createNetwork, NODE_ADDRESS, startServices } from './network.ts';
import { nodeEnv } from './programs.ts';
import { startRegistry } from './registry.ts';

const SERVER = `https://${NODE_ADDRESS}:${API_PORT}`;
/** Only the node's own mount namespace has it. */
const CLUSTER_FILES = '/run/tenantry-node.json';

/** The cluster of the node in whose namespaces this process runs. Its pods really run. */
export function connectToNode(): ClusterClient {
  if (!existsSync(CLUSTER_FILES)) throw new Error('There is no node here. Run "npm run test:node".');
  return createClient(SERVER, JSON.parse(readFileSync(CLUSTER_FILES, 'utf8')) as ClusterFiles, '/run/kubectl');
}

/** It ends with its namespaces. */
export function startNode(): Promise<void> {
  return inServerHome('node', async (plainHome) => {
    const home = withLogs(plainHome);
    await createNetwork(home.dir);
    const files = await writeClusterFiles(home.dir, SERVER);
    await writeFile(CLUSTER_FILES, JSON.stringify(files));
    const client = connectToNode();
    const { request, kubeconfig } = client;

    const apiFlags = {
      'bind-address': NODE_ADDRESS,
      'advertise-address': NODE_ADDRESS,
      'endpoint-reconciler-type': 'lease',
      'kubelet-preferred-address-types': 'InternalIP',
    };
    await Promise.all([
      startEtcd(home).then((etcdUrl) => startApiServer(home, { files, etcdUrl, port: API_PORT, request }, apiFlags)),
      startContainerd(home),
      startRegistry().then(addBusybox),
    ]);
    home.start('kube-scheduler', flags({ kubeconfig, 'secure-port': 0, 'leader-elect': false }), { env: nodeEnv() });
    await Promise.all([
      startControllers(home, files, request, {
        controllers: '*',
        'flex-volume-plugin-dir': join(home.dir, 'flex'),
        'node-monitor-period': '1s',
      }),
      startKubelet(home, client).then(() => startServices(home, kubeconfig)),
    ]);
  });
}

/** Each server's output goes to /var/log as well, for whoever enters the namespaces. One that ends says so. */
function withLogs(home: ServerHome): ServerHome {
  return {
    ...home,
    start(command, args, options) {
      const name = basename(command);
      const onOutput = (text: string): void => appendFileSync(`/var/log/${name}.log`, text);
      const server = home.start(command, args, { ...options, onOutput });
      void server.exited.then(({ code, signal }) =>
        console.error(`${name} has ended with ${signal ?? String(code)}:\n${server.output().slice(-4000)}`),
      );
      return server;
    },
  };
}
