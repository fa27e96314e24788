import type { Repository } from '@tenantry/git';
import { UnreachableError } from '@tenantry/model';
import { type InstancePulls, type ListedInstance, type PreviewTools, PullRequests } from '@tenantry/pulls';
import { connect, openClone, type ServiceContext, type Source, whenAborted } from '@tenantry/service';
import { Term } from './leader/term.ts';
import type { WatcherOptions } from './options.ts';

interface Followed {
  options: WatcherOptions;
  repository: Repository;
  source: Source;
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
  opening: Promise<PullRequests>;
  pulls?: PullRequests;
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

  hint(): void {
    this.#stretch?.pulls?.hint();
  }

  /** Until `stopping` aborts, or the term ends. The last to leave keeps its Lease until the work has ended. */
  async join(term: Term, instance: string, tools: PreviewTools, joining: Joining): Promise<InstancePulls> {
    await this.#ended;
    term.confirm();
    const stretch = (this.#stretch ??= this.#begin());
    stretch.members.set(term, joining);
    let joined: InstancePulls | undefined;
    let left: Promise<void> | undefined;
    const leave = (): Promise<void> => (left ??= this.#leave(stretch, term, joined));
    term.context.onStop(leave);
    void whenAborted(joining.stopping).then(leave);
    const pulls = await stretch.opening;
    joining.stopping.throwIfAborted();
    return (joined = pulls.join(instance, tools, joining.onConfirmation));
  }

  async #leave(stretch: Stretch, term: Term, joined: InstancePulls | undefined): Promise<void> {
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
  async #open({ context: service, revoked }: Term, members: Stretch['members']): Promise<PullRequests> {
    const { options, repository, source } = this.followed;
    const { repo, pollMs, publicUrl, all, path = '.' } = options;
    const ending = new AbortController();
    service.onStop(() => ending.abort());
    const stopping = AbortSignal.any([ending.signal, revoked]);
    const { forge, pushToken, committer } = await connect(service, repo, options, stopping);
    if (!forge) throw new UnreachableError('the forge no longer shows which kind it is; name it with --forge');
    const pulls = new PullRequests({
      context: {
        forge,
        repository,
        reader: source.reader.beside(),
        allBelow: all ? path : undefined,
        branch: source.branch,
        pollMs,
        publicUrl,
        log: service.log,
        countError: () => members.forEach(({ countError }) => countError()),
        stopping,
      },
      listed: this.listed,
      pushClone: await openClone(service, { purpose: 'revert', url: repo, token: pushToken, committer }),
    });
    const running = pulls.run();
    service.onStop(async () => {
      ending.abort();
      await running;
    });
    return pulls;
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
