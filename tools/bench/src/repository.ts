import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import { cp, readlink, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  createWorkingCopy,
  eventually,
  type GiteaRepository,
  type SandboxGitea,
  type WorkingCopy,
} from '@tenantry/sandbox';
import type { Bench } from './bench.ts';
import { type Change, importCommits } from './import-commits.ts';
import { pidOf } from './machine/usage.ts';
import { type Files, flavorFile } from './workload.ts';

const INSTANCE = 'bench';

/** The platform's repository on Gitea. It has no webhook: the benchmark sends its own, to know when. */
export class Repository {
  private constructor(
    private readonly gitea: SandboxGitea,
    private readonly remote: GiteaRepository,
    private readonly clone: WorkingCopy,
    /** On Gitea's disk. */
    private readonly directory: string,
    private tip: string,
  ) {}

  /** With settings, the chart and the flavor, but no tenant. */
  static async create({ gitea, workload }: Bench): Promise<Repository> {
    const remote = await gitea.createRepository(randomUUID());
    const clone = await createWorkingCopy({ remote: remote.url, token: gitea.token });
    if (!workload.isBuiltIn) await cp(workload.chartDir, join(clone.dir, 'chart'), { recursive: true });
    const settings = `name: ${INSTANCE}\n${workload.isBuiltIn ? '' : 'tenants:\n  chart: ./chart\n'}`;
    const tip = await clone.commit('Start', { 'tenantry.yaml': settings, ...flavorFile(workload) });
    await clone.push();
    const home = await readlink(`/proc/${String(pidOf('Gitea'))}/cwd`);
    const directory = join(home, 'data/gitea-repositories', remote.owner, `${remote.name}.git`);
    return new Repository(gitea, remote, clone, directory, tip);
  }

  get url(): string {
    return this.remote.url;
  }

  /** One commit on main, pushed as a person would. */
  async push(files: Files): Promise<string> {
    [this.tip = ''] = await this.#pushCommits('main', [files]);
    return this.tip;
  }

  /** Commits that follow main. Gitea gets them now, so that `land` has only a ref to move. */
  stage(changes: Files[]): Promise<string[]> {
    return this.#pushCommits('staged', changes);
  }

  /** Moves main on Gitea's disk, which takes none of the CPU that a push does. */
  async land(commit: string): Promise<void> {
    const { directory } = this;
    await writeFile(join(directory, 'landing'), `${commit}\n`);
    await rename(join(directory, 'landing'), join(directory, 'refs/heads/main'));
    this.tip = commit;
  }

  /** Each hook starts Gitea anew, for every push of the status branch. Without them, no pull request can be opened. */
  removeHooks(): Promise<void> {
    return rm(join(this.directory, 'hooks'), { recursive: true });
  }

  /** Opens a pull request of these commits. */
  async propose(...changes: Change[]): Promise<{ number: number; head: string }> {
    const branch = `change-${randomUUID()}`;
    const head = (await this.#pushCommits(branch, changes)).at(-1) ?? '';
    const request = { title: 'Change', base: 'main', head: branch };
    const { number } = await eventually(() => this.#api<{ number: number }>('POST', '/pulls', request));
    return { number, head };
  }

  async close(pull: number): Promise<void> {
    await this.#api('PATCH', `/pulls/${pull}`, { state: 'closed' });
  }

  async comments(pull: number): Promise<string[]> {
    return (await this.#api<{ body: string }[]>('GET', `/issues/${pull}/comments`)).map(({ body }) => body);
  }

  remove(): Promise<void> {
    return this.clone.remove();
  }

  /** Any number of commits on main, in one push. */
  async grow(changes: Iterable<Change>): Promise<void> {
    this.tip = (await this.#pushCommits('main', changes)).at(-1) ?? this.tip;
  }

  async #pushCommits(branch: string, changes: Iterable<Change>): Promise<string[]> {
    await importCommits(this.clone.dir, { branch: 'outgoing', from: this.tip, changes });
    await this.clone.push('--force', 'origin', `outgoing:refs/heads/${branch}`);
    return (await this.clone.git('rev-list', '--reverse', `${this.tip}..outgoing`)).trim().split('\n');
  }

  async #api<Body>(method: string, path: string, body?: unknown): Promise<Body> {
    const response = await this.gitea.api(method, `/repos/${this.remote.owner}/${this.remote.name}${path}`, body);
    assert(response.status < 300, `${method} ${path}: HTTP ${response.status}: ${response.text}`);
    return response.body as Body;
  }
}
