import assert from 'node:assert';
import { toolPath } from '@tenantry/toolchain';
import { freePort } from './ports.ts';
import type { SandboxProcess } from './process.ts';
import { inServerHome } from './server-home.ts';

export interface SandboxRedis {
  readonly url: string;
  /** Kills the server. Its data is lost. */
  halt(): Promise<void>;
  /** Starts a halted server again, empty, on the same port. */
  resume(): Promise<void>;
  stop(): Promise<void>;
}

export function startRedis(): Promise<SandboxRedis> {
  return inServerHome('redis', async (home) => {
    const port = await freePort();
    const launch = async (): Promise<SandboxProcess> => {
      const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', ''];
      const started = home.start(toolPath('redis-server'), args, { env: { LC_ALL: 'C' } });
      await started.waitUntil(() => assert.match(started.output(), /ready to accept connections/i));
      return started;
    };
    let server: SandboxProcess | undefined = await launch();
    return {
      url: `redis://127.0.0.1:${port}`,
      async halt() {
        await server?.stop('SIGKILL');
        server = undefined;
      },
      async resume() {
        server ??= await launch();
      },
      stop: home.stop,
    };
  });
}
