import assert from 'node:assert';
import { createHmac, randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createTempDirectory, freePort, type SandboxProcess, startProcess } from '@tenantry/sandbox';
import type { MockForge } from '@tenantry/sandbox/forges';
import type { Bench } from '../bench.ts';
import { residentMiB } from '../machine/processes.ts';
import { SERVICE_NAME } from '../machine/usage.ts';
import { sumOfSeries } from '../prometheus.ts';

const PATIENCE_MS = 900_000;
const SEAL_KEY = randomUUID();

type LogLine = Record<string, unknown>;

export interface ServiceSettings {
  /** By default `serve`. The others need `--redis` among the flags. */
  command?: 'serve' | 'watcher' | 'worker';
  repository: string;
  /** By default the benchmark's Gitea. */
  forge?: { name: string; token: string };
  kubeconfig: string;
  flags?: string[];
  profileDir?: string;
}

/** One process of the bundled service, with an empty data directory. */
export class Service {
  readonly #secret = randomUUID();
  readonly #lines: LogLine[] = [];
  readonly #events = new EventEmitter();
  readonly #process: SandboxProcess;

  /** Waits for the first sync, or until a worker takes jobs. */
  static async start(bench: Bench, settings: ServiceSettings): Promise<Service> {
    const service = new Service(bench, settings, `127.0.0.1:${await freePort()}`, await createTempDirectory('serve'));
    await service
      .logged({ msg: settings.command === 'worker' ? 'taking jobs' : 'synced' })
      .catch(async (error: unknown) => {
        await service.stop();
        throw error;
      });
    return service;
  }

  private constructor(
    { bundle, gitea }: Bench,
    {
      command = 'serve',
      repository,
      forge = { name: 'gitea', token: gitea.token },
      kubeconfig,
      flags = [],
      profileDir,
    }: ServiceSettings,
    private readonly address: string,
    private readonly home: { path: string; remove(): Promise<void> },
  ) {
    const node = [`--title=${SERVICE_NAME}`, ...(profileDir ? ['--cpu-prof', `--cpu-prof-dir=${profileDir}`] : [])];
    const args = [command, '--repo', repository, '--forge', forge.name, '--listen', address, '--data-dir', home.path];
    let unfinished = '';
    this.#process = startProcess(process.execPath, [...node, bundle, ...args, ...flags], {
      env: {
        PATH: process.env.PATH,
        HOME: home.path,
        KUBECONFIG: kubeconfig,
        TENANTRY_FORGE_TOKEN: forge.token,
        TENANTRY_WEBHOOK_SECRET: this.#secret,
        TENANTRY_SEAL_KEY: SEAL_KEY,
      },
      onOutput: (text) => {
        const lines = (unfinished + text).split('\n');
        unfinished = lines.pop() ?? '';
        for (const line of lines) if (/^\{.*\}$/.test(line)) this.#lines.push(JSON.parse(line) as LogLine);
        this.#events.emit('output');
      },
    });
    void this.#process.exited.then(() => {
      this.#lines.push({ ended: true });
      this.#events.emit('output');
    });
  }

  get residentMiB(): number {
    return residentMiB(this.#process.pid);
  }

  get peakMiB(): number {
    const peak = residentMiB(this.#process.pid, 'VmHWM');
    assert(peak > 0, `the service has ended:\n${this.#lastOutput}`);
    return peak;
  }

  get #lastOutput(): string {
    return this.#process.output().slice(-2000);
  }

  timesLogged(fields: LogLine): number {
    return this.#lines.filter(having(fields)).length;
  }

  hasLogged(fields: LogLine): boolean {
    return this.timesLogged(fields) > 0;
  }

  /** Gives the first line with these fields. */
  async logged(fields: LogLine): Promise<LogLine> {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    for (let read = 0; ;) {
      // Each line is tried once, as thousands arrive while the clock runs.
      const found = this.#lines.slice(read).find(having(fields));
      if (found) return found;
      read = this.#lines.length;
      const gaveUp = signal.aborted || this.#lines.at(-1)?.ended === true;
      assert(!gaveUp, `the service never logged ${JSON.stringify(fields)}:\n${this.#lastOutput}`);
      await once(this.#events, 'output', { signal }).catch(() => undefined);
    }
  }

  subscribeTo(forge: MockForge): void {
    forge.addWebhook(`http://${this.address}/webhook`, this.#secret);
  }

  /** As Gitea would send it. */
  async webhook(repository?: string): Promise<void> {
    const body = JSON.stringify({ repository: { full_name: repository } });
    const headers = { 'x-gitea-signature': createHmac('sha256', this.#secret).update(body).digest('hex') };
    const response = await fetch(`http://${this.address}/webhook`, { method: 'POST', headers, body });
    assert.equal(response.status, 202, await response.text());
  }

  async metric(name: string, labels?: RegExp): Promise<number> {
    return sumOfSeries(await (await fetch(`http://${this.address}/metrics`)).text(), `tenantry_${name}`, labels);
  }

  renderJobs(): Promise<number> {
    return this.metric('jobs_total', /queue="render"/);
  }

  /** Gently, so that the Lease is given up and a profile is written. */
  async stop(): Promise<void> {
    await this.#process.stop();
    await this.home.remove();
  }
}

function having(fields: LogLine): (line: LogLine) => boolean {
  const wanted = Object.entries(fields);
  return (line) => wanted.every(([name, value]) => line[name] === value);
}
