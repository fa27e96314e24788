import type { ForgeName } from '@tenantry/forge';
import { isNamedBy, type Repository } from '@tenantry/git';
import { UnreachableError } from '@tenantry/model';
import type { Snapshot } from '@tenantry/pipeline';
import {
  type InstancePulls,
  type InstanceTeamPulls,
  type ListedInstance,
  platformOrigin,
  Previewer,
  type PreviewTools,
  PullRequests,
  TeamPulls,
} from '@tenantry/pulls';
import { connect, openClone, type ServiceContext, type Source, whenAborted } from '@tenantry/service';
import { Term } from './leader/term.ts';
import type { WatcherOptions } from './options.ts';
import type { FinishedPass } from './sync-loop.ts';
import { teamForges } from './team-forges.ts';

interface Followed {
  options: WatcherOptions;
  repository: Repository;
  source: Source;
  /** Without one, only teams with a token of their own have pull requests. */
  forge: { name: ForgeName } | undefined;
}

interface Opened {
  platform: PullRequests | undefined;
  teams: TeamPulls;
}

/** One instance's part in the pull requests of all its repositories. */
export class LedPulls {
  constructor(
    readonly platform: InstancePulls | undefined,
    readonly teams: InstanceTeamPulls,
  ) {}

  tipChanged(snapshot: Snapshot, held: boolean): void {
    for (const each of [this.platform, this.teams]) each?.tipChanged(snapshot, held);
  }

  passEnded(pass: FinishedPass): void {
    for (const each of [this.platform, this.teams]) each?.passEnded(pass);
  }

  /** By commit. `commits` are the history that is being searched. */
  async confirmations(commits: readonly string[]): Promise<ReadonlyMap<string, readonly string[]>> {
    await Promise.all([this.platform?.scanned(), this.teams.scanned(commits)]);
    const all = new Map(this.platform?.confirmations());
    for (const [commit, units] of this.teams.confirmations()) all.set(commit, [...(all.get(commit) ?? []), ...units]);
    return all;
  }

  leave(): void {
    for (const each of [this.platform, this.teams]) each?.leave();
  }
}

interface Joining {
  stopping: AbortSignal;
  /** Asks for another pass. */
  onConfirmation: () => void;
  countError: () => void;
}

/** For as long as this process leads any instance without a break. */
interface Stretch {
  term: Term;
  members: Map<Term, Joining>;
  opening: Promise<Opened>;
  pulls?: Opened;
}

/** One service has one voice on a pull request, for all the instances that it leads. */
export class SharedPulls {
  #stretch: Stretch | undefined;
  #ended: Promise<void> | undefined;

  constructor(
    private readonly service: ServiceContext,
    private readonly followed: Followed,
    private readonly listed: () => ListedInstance[],
  ) {}

  /** For a webhook, with the `owner/name` that it gives. */
  hint(repository: string | undefined): void {
    const { platform, teams } = this.#stretch?.pulls ?? {};
    const isOfTeam = repository !== undefined && teams?.hint(repository);
    if (!isOfTeam || isNamedBy(this.followed.options.repo, repository)) platform?.hint();
  }

  /** Until `stopping` aborts, or the term ends. The last to leave keeps its Lease until the work has ended. */
  async join(term: Term, instance: string, tools: PreviewTools, joining: Joining): Promise<LedPulls> {
    await this.#ended;
    term.confirm();
    const stretch = (this.#stretch ??= this.#begin());
    stretch.members.set(term, joining);
    let joined: LedPulls | undefined;
    let left: Promise<void> | undefined;
    const leave = (): Promise<void> => (left ??= this.#leave(stretch, term, joined));
    term.context.onStop(leave);
    void whenAborted(joining.stopping).then(leave);
    const { platform, teams } = await stretch.opening;
    joining.stopping.throwIfAborted();
    const { onConfirmation } = joining;
    const { live, priorityGate } = tools;
    const ofPlatform = platform?.join(instance, {
      view: live.view,
      previewer: new Previewer(platform.origin, tools),
      priorityGate,
      onConfirmation,
    });
    return (joined = new LedPulls(ofPlatform, teams.join(instance, tools, onConfirmation)));
  }

  async #leave(stretch: Stretch, term: Term, joined: LedPulls | undefined): Promise<void> {
    if (stretch.members.size === 1) {
      this.#stretch = undefined;
      void whenAborted(term.revoked).then(() => stretch.term.revoke(term.revoked.reason));
      await (this.#ended = Promise.allSettled([stretch.opening]).then(() => stretch.term.end()));
    }
    stretch.members.delete(term);
    joined?.leave();
  }

  #begin(): Stretch {
    const members = new Map<Term, Joining>();
    function confirm(): void {
      if (![...members.keys()].some(isConfirmed)) throw new UnreachableError('this process no longer leads');
    }
    const term = new Term(this.service, {
      lost: new AbortController().signal,
      confirm,
      release: () => Promise.resolve(),
    });
    // Once the first member is in.
    const opening = Promise.resolve().then(async () => (stretch.pulls = await this.#open(term, members)));
    const stretch: Stretch = { term, members, opening };
    return stretch;
  }

  /** The forge and the clone that pushes are opened for each stretch, so that neither writes once it is over. */
  async #open({ context: service, revoked }: Term, members: Stretch['members']): Promise<Opened> {
    const { options, source, forge } = this.followed;
    const { repo, pollMs, publicUrl } = options;
    const ending = new AbortController();
    service.onStop(() => ending.abort());
    const stopping = AbortSignal.any([ending.signal, revoked]);
    const common = { reader: source.reader.beside(), pollMs, publicUrl, log: service.log, stopping };
    const platform = forge && (await this.#openPlatform(service, common, members));
    const teams = new TeamPulls(
      { ...common, listed: this.listed, connect: teamForges(service, options, forge?.name) },
      { url: repo, branch: source.branch },
    );
    const running = Promise.all([platform?.run(), teams.run()]);
    service.onStop(async () => {
      ending.abort();
      await running;
    });
    return { platform, teams };
  }

  async #openPlatform(
    service: ServiceContext,
    common: Omit<ConstructorParameters<typeof TeamPulls>[0], 'connect' | 'listed'>,
    members: Stretch['members'],
  ): Promise<PullRequests> {
    const { options, repository, source } = this.followed;
    const { repo, all, path = '.' } = options;
    const { forge, pushToken, committer } = await connect(service, repo, options, common.stopping);
    if (!forge) throw new UnreachableError('the forge no longer shows which kind it is; name it with --forge');
    const pushClone = await openClone(service, { purpose: 'revert', url: repo, token: pushToken, committer });
    return new PullRequests({
      context: {
        ...common,
        forge,
        repository,
        origin: platformOrigin(repository, common.reader),
        allBelow: all ? path : undefined,
        branch: source.branch,
        countError: () => members.forEach(({ countError }) => countError()),
      },
      listed: this.listed,
      intervalMs: () => common.pollMs,
      pushClone: () => Promise.resolve(pushClone),
    });
  }
}

function isConfirmed(term: Term): boolean {
  try {
    term.confirm();
    return true;
  } catch {
    return false;
  }
}
