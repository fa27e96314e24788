// Starts a sandbox and stops it on SIGTERM, after which nothing should keep this process alive.
import { startSandbox } from '../index.ts';

const sandbox = await startSandbox();
process.once('SIGTERM', () => void sandbox.stop());
console.log(`kubeconfig: ${sandbox.cluster.kubeconfig}`);
