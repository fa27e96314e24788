import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { openRepository, type Repository, whyOlder } from '@tenantry/git';
import type { Cluster } from '@tenantry/kube';
import { digestOf, messageOf, UsageError } from '@tenantry/model';
import type { Checkout, WantedSource } from '@tenantry/pipeline';
import { type PlatformAccess, platformLoginFor, secretLoginFor } from './team-login.ts';

/** The clone of a team's own repository, and the last commit of it that was good. */
export class TeamClone {
  #checkout: Checkout = {};
  #opened: { repository: Repository; login: string; token: string | undefined } | undefined;
  /** What the ref named when it was last downloaded, with the reason if that is no use. */
  #seen: { id: string; refusal?: UsageError } | undefined;
  #failures = 0;
  #isClosed = false;

  constructor(
    private readonly source: WantedSource,
    private readonly platform: PlatformAccess,
    private readonly directory: string,
  ) {}

  /** The same object for as long as nothing changes. */
  get checkout(): Checkout {
    return this.#checkout;
  }

  /** Asks the remote, with the Secret that `cluster` has. Never rejects, and calls must not overlap. */
  async refresh(cluster: Cluster | undefined): Promise<Checkout> {
    try {
      const next = await this.#fetch(await this.#open(cluster));
      if (next ?? this.#checkout.fault) this.#checkout = { ...this.#checkout, ...next, fault: undefined };
      this.#failures = 0;
    } catch (error) {
      const { tree, fault: before } = this.#checkout;
      const fault = `${messageOf(error)}${tree ? `; ${tree.revision.slice(0, 7)} stays in force` : ''}`;
      // One lost request is no news.
      const isNews = ++this.#failures > 1 || !tree || error instanceof UsageError;
      if (isNews && fault !== before) this.#checkout = { ...this.#checkout, fault };
    }
    return this.#checkout;
  }

  /** For when someone else may have applied a newer commit than the last good one. */
  forget(): void {
    [this.#checkout, this.#seen] = [{}, undefined];
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#opened?.repository.close();
    await rm(this.directory, { recursive: true, force: true, maxRetries: 3 });
  }

  /** The Secret is read again after each failure, which is how a renewed one is found. */
  async #open(cluster: Cluster | undefined): Promise<Repository> {
    const { source, platform, directory } = this;
    const hasSecret = source.secretName !== undefined && cluster !== undefined;
    if (this.#opened && !(hasSecret && this.#failures > 0)) return this.#opened.repository;
    const login = hasSecret
      ? await secretLoginFor(source, cluster, join(directory, 'ssh'))
      : platformLoginFor(source, platform);
    const token = hasSecret && typeof login.token === 'string' ? login.token : undefined;
    const digest = digestOf([login.username ?? '', token ?? '']);
    if (this.#opened?.login === digest) return this.#opened.repository;

    await this.#opened?.repository.close();
    const { network, verify } = platform;
    const place = { url: source.repo, directory: join(directory, 'git') };
    const forTeam = !hasSecret && login.token !== undefined ? 'platform' : 'own';
    const repository = await openRepository({ ...login, ...place, network, verify, forTeam });
    [this.#opened, this.#seen] = [{ repository, login: digest, token }, undefined];
    if (this.#isClosed) await this.close();
    return repository;
  }

  /** Undefined if the ref has not moved. */
  async #fetch(repository: Repository): Promise<Checkout | undefined> {
    const { branch, tag, commit } = this.source;
    const id = await repository.resolve(
      commit ?? (branch ? `refs/heads/${branch}` : tag ? `refs/tags/${tag}` : 'HEAD'),
    );
    if (this.#seen?.id === id) {
      if (this.#seen.refusal) throw this.#seen.refusal;
      return undefined;
    }
    // What is too large is not downloaded again at each poll.
    const tree = await repository
      .fetch(id)
      .then((oid) => repository.tree(oid))
      .catch((error: unknown) => {
        if (error instanceof UsageError && commit === undefined) this.#seen = { id, refusal: error };
        throw error;
      });
    // The platform's signed commit vouches for one that it names.
    if (commit === undefined) await this.#requireTrust(repository, tree.revision);
    const followed = (commit ?? tag) ? undefined : (branch ?? (await repository.defaultBranch()));
    this.#seen = { id };
    return { repository, tree, branch: followed, token: this.#opened?.token };
  }

  async #requireTrust(repository: Repository, commit: string): Promise<void> {
    if (this.platform.verify === undefined) return;
    const untrusted = await repository.whyUntrusted(commit);
    if (untrusted) throw new UsageError(untrusted);
    const last = this.#checkout.tree?.revision;
    const { head } = last === undefined ? {} : await repository.identify(last);
    const older = head && (await whyOlder(repository, commit, head));
    if (older) throw new UsageError(older);
  }
}
