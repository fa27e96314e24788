import { fileURLToPath } from 'node:url';
import {
  type ApiProxy,
  createTempDirectory,
  freePort,
  type SandboxCluster,
  type SandboxProcess,
  startApiProxy,
  startProcess,
  writeContexts,
} from '@tenantry/sandbox';
import { EDGE, INSTANCE } from './model.ts';

const BUNDLE = fileURLToPath(new URL('../../../dist/tenantry.js', import.meta.url));
const CANNOT_START = 2;
const RESTART_PAUSE_MS = 500;
const LOG_LINES_KEPT = 5000;

export type Role = 'watcher' | 'worker';

/** One process of the service under a supervisor, with its own way to the API server and its own data directory. */
export class Member {
  /** Set once it has ended for no good reason. It then stays down. */
  crash: string | undefined;
  #process: SandboxProcess;
  #log: string[] = [];
  #stopped = false;
  #killed: SandboxProcess | undefined;
  #restart: NodeJS.Timeout | undefined;

  static async start(
    role: Role,
    cluster: SandboxCluster,
    edge: SandboxCluster | undefined,
    env: Record<string, string>,
  ): Promise<Member> {
    const [api, data, port] = await Promise.all([startApiProxy(cluster), createTempDirectory(role), freePort()]);
    const contexts = edge && { [INSTANCE]: api.kubeconfig, [EDGE]: edge.productKubeconfig };
    const KUBECONFIG = contexts ? await writeContexts(data.path, contexts) : api.kubeconfig;
    return new Member(role, api, data, `127.0.0.1:${port}`, edge ? ['--all'] : [], { ...env, KUBECONFIG });
  }

  private constructor(
    readonly role: Role,
    readonly api: ApiProxy,
    readonly data: { path: string; remove(): Promise<void> },
    private readonly address: string,
    private readonly flags: readonly string[],
    private readonly env: Record<string, string>,
  ) {
    this.#process = this.#launch();
  }

  /** The latest lines, of all its lives. */
  get log(): readonly string[] {
    return this.#log;
  }

  /** The lines since `time` that hold all these texts. */
  loggedSince(time: Date, ...texts: string[]): string[] {
    return this.#log.filter((line) => line >= time.toISOString() && texts.every((text) => line.includes(text)));
  }

  async get(path: string): Promise<{ status: number; text: string }> {
    const response = await fetch(`http://${this.address}${path}`, { signal: AbortSignal.timeout(10_000) });
    return { status: response.status, text: await response.text() };
  }

  signal(signal: 'SIGSTOP' | 'SIGCONT'): void {
    this.#process.signal(signal);
  }

  /** Gives the signal that it ended by. The supervisor starts it again. */
  async kill(): Promise<string | null> {
    this.#killed = this.#process;
    return (await this.#process.stop('SIGKILL')).signal;
  }

  async stop(signal: NodeJS.Signals): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#restart);
    await this.#process.stop(signal);
    await Promise.all([this.api.stop(), this.data.remove()]);
  }

  #launch(): SandboxProcess {
    let unfinished = '';
    const args = [BUNDLE, this.role, '--listen', this.address, '--data-dir', this.data.path, ...this.flags];
    const started = startProcess(process.execPath, args, {
      env: this.env,
      onOutput: (text) => {
        const lines = (unfinished + text).split('\n');
        unfinished = lines.pop() ?? '';
        this.#log.push(...lines.map((line) => `${new Date().toISOString()} ${line}`));
        if (this.#log.length > 2 * LOG_LINES_KEPT) this.#log = this.#log.slice(-LOG_LINES_KEPT);
      },
    });
    void started.exited.then(({ code, signal }) => {
      if (this.#stopped) return;
      // One that starts in the middle of another fault refuses to, as documented.
      const refused = code === CANNOT_START && !/"(new tip|taking jobs)"/.test(started.output());
      if (refused || started === this.#killed)
        this.#restart = setTimeout(() => (this.#process = this.#launch()), RESTART_PAUSE_MS);
      else this.crash = `a ${this.role} ended by itself, with ${signal ?? `code ${String(code)}`}`;
    });
    return started;
  }
}
