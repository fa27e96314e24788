import assert from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import type { MockForge } from '@tenantry/sandbox/forges';
import { type Change, importCommits } from './import-commits.ts';
import type { Files } from './workload.ts';

const PATIENCE_MS = 300_000;
const [AUTHOR, REVIEWER] = ['author', 'reviewer'];

/** The platform's repository on a mock of GitHub or GitLab, which counts requests and enforces no limit. */
export class HostedRepository {
  readonly token: string;

  constructor(
    readonly name: 'github' | 'gitlab',
    readonly forge: MockForge & { createToken(): string },
  ) {
    this.token = forge.createToken();
    forge.limits.length = 0;
    for (const user of [AUTHOR, REVIEWER]) forge.driver.createUser(user, 'write');
  }

  async start(files: Files): Promise<void> {
    this.forge.driver.push('main', 'Start');
    await this.#commit('main', files);
  }

  /** Gives the pull request's number. */
  async propose(branch: string, change: Change): Promise<number> {
    await this.#commit(branch, change);
    return this.forge.driver.openPull(AUTHOR, branch, 'branch').number;
  }

  approve(number: number): void {
    this.forge.driver.comment(REVIEWER, number, '/lgtm\n/approve');
  }

  headOf(number: number): string {
    return this.forge.store.pull(number)?.head ?? '';
  }

  isGreen(commit: string, stage: 'preview' | 'apply'): boolean {
    const statuses = this.forge.driver.statuses(commit);
    return statuses.some(({ context, state }) => context.endsWith(`/${stage}`) && state === 'success');
  }

  /** Takes the same commits. */
  copyBranches(from: HostedRepository, refspec: string): void {
    this.forge.store.git('fetch', '--quiet', from.forge.store.directory, refspec);
    this.forge.store.sync(AUTHOR);
  }

  /** With their previews, as GitHub takes a second for each write. */
  copyPulls(from: HostedRepository): void {
    const { driver, store, url, repository } = this.forge;
    for (const { branch, head, comments } of from.forge.store.pulls) {
      const { number } = driver.openPull(AUTHOR, branch, 'branch');
      for (const { author, body, system } of comments) if (!system) driver.comment(author, number, body);
      for (const status of from.forge.driver.statuses(head))
        driver.setStatus(head, { ...status, url: `${url}/${repository}/pull/${number}` });
      assert.equal(store.pull(number)?.head, head);
    }
  }

  async #commit(branch: string, change: Change): Promise<void> {
    const { store } = this.forge;
    await importCommits(store.directory, { branch, from: store.tip('main') ?? '', changes: [change] });
    store.sync(AUTHOR);
  }
}

/** Looks often, as the mock is in this process and the moment may be measured. */
export async function until(what: string, holds: () => boolean, everyMs = 5): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; !holds();) {
    assert(Date.now() < deadline, `gave up waiting for ${what}`);
    await sleep(everyMs);
  }
}
