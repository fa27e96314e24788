import { startProcess, type SandboxProcess } from './process.ts';
import { createTempDirectory } from './temp-directory.ts';

/** A temporary directory and the processes that work in it, which end together. */
export interface ServerHome {
  readonly dir: string;
  readonly start: typeof startProcess;
  readonly stop: () => Promise<void>;
}

/** Runs a server's start-up, and leaves nothing behind if that fails. */
export async function inServerHome<T>(name: string, startUp: (home: ServerHome) => Promise<T>): Promise<T> {
  const directory = await createTempDirectory(name);
  const processes: SandboxProcess[] = [];
  const home: ServerHome = {
    dir: directory.path,
    start(command, args, options) {
      const started = startProcess(command, args, { cwd: directory.path, ...options });
      processes.push(started);
      return started;
    },
    async stop() {
      // The data is thrown away, so a graceful shutdown would only cost time.
      await Promise.all(processes.map((started) => started.stop('SIGKILL')));
      await directory.remove();
    },
  };
  try {
    return await startUp(home);
  } catch (error) {
    await home.stop();
    throw error;
  }
}
