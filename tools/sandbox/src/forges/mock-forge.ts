import { createTempDirectory } from '../temp-directory.ts';
import type { ApiDescription } from './description.ts';
import { HostedRepository, type Role, type StoredComment, type StoredPull, type Verdict } from './repository.ts';
import { FORK, REPOSITORY } from './routes.ts';
import { type Behaviour, type MockServer, serve } from './server.ts';

export interface MockOptions {
  /** The most items on a page, which is 100 on both forges. */
  pageSize?: number;
  /** Every request and reply is checked against it. */
  description?: ApiDescription | undefined;
}

export interface Status {
  context: string;
  state: 'pending' | 'success' | 'failure';
  description: string;
  url?: string | undefined;
}

/** What people do on a forge's pages, where the forges differ. */
export interface Pages {
  addToken(login: string): string;
  comment(pull: StoredPull, author: string, body: string): number;
  edit(pull: StoredPull, comment: StoredComment, body: string): void;
  review(pull: StoredPull, author: string, verdict: Verdict, body: string): void;
  dismiss(pull: StoredPull, reviewer: string): void;
  setStatus(commit: string, status: Status): void;
  /** The latest of each context. */
  statuses(commit: string): Status[];
}

/** Acts as people do. None of it is logged as a request. */
export interface Driver {
  /** Gives the user's token, which git takes too. */
  createUser(name: string, role: Role): string;
  /** Adds an empty commit to a branch, which starts from `main` if it is new. */
  push(branch: string, message: string, pusher?: string): string;
  /** Into `main`. A branch that does not exist gets one commit, "Start BRANCH". */
  openPull(author: string, branch: string, from: 'branch' | 'fork', description?: string): StoredPull;
  comment(author: string, number: number, body: string): number;
  editComment(number: number, id: number, body: string): void;
  /** It moves the comment's `updated_at`, as it does on GitLab. */
  react(number: number, id: number): void;
  review(author: string, number: number, verdict: Verdict, body?: string): void;
  dismiss(number: number, reviewer: string): void;
  setStatus(commit: string, status: Status): void;
  statuses(commit: string): Status[];
  /** Merges, and deletes the head branch. */
  merge(number: number, method?: string): void;
  resolve(ref: string): string | undefined;
  nextSecond(): void;
  limitNextRequest(): void;
}

/** One repository, `acme/fleet`, with one fork. It is empty at first. */
export interface MockForge extends MockServer {
  readonly repository: string;
  readonly cloneUrl: string;
  readonly forkUrl: string;
  readonly store: HostedRepository;
  readonly driver: Driver;
}

export async function startMockForge<Parts extends Behaviour & Pages>(
  headRefOf: (number: number) => string,
  create: (store: HostedRepository) => Parts | Promise<Parts>,
  { description }: MockOptions,
): Promise<[MockForge, Parts]> {
  const directory = await createTempDirectory('forge');
  const store = new HostedRepository(directory.path, headRefOf);
  const forge = await create(store);
  const server = await serve(store, forge, description);
  const mock = {
    ...server,
    store,
    driver: createDriver(store, forge, server),
    repository: REPOSITORY,
    cloneUrl: `${server.url}/${REPOSITORY}.git`,
    forkUrl: `${server.url}/${FORK}.git`,
    stop: () => server.stop().finally(directory.remove),
  };
  return [mock, forge];
}

function createDriver(store: HostedRepository, pages: Pages, server: MockServer): Driver {
  function found<T>(thing: T | undefined): T {
    if (thing === undefined) throw new Error('There is no such pull request, branch or comment');
    return thing;
  }
  const pull = (number: number): StoredPull => found(store.pull(number));
  const announced = <T>(event: Parameters<MockServer['announce']>[0], work: () => T): T => {
    const result = work();
    server.announce(event);
    return result;
  };
  return {
    createUser(name, role) {
      store.roles.set(name, role);
      return pages.addToken(name);
    },
    push: (branch, message, by = 'bot') => announced('push', () => store.commit(branch, message, by)),
    openPull(author, branch, from, description = '') {
      const fork = from === 'fork';
      if (!store.tip(branch, fork)) store.commit(branch, `Start ${branch}`, author, fork);
      return announced('pull', () => ({
        ...found(store.open({ author, branch, title: branch, description, base: 'main', fork })),
      }));
    },
    comment: (author, number, body) => announced('comment', () => pages.comment(pull(number), author, body)),
    editComment(number, id, body) {
      const comment = found(pull(number).comments.find((each) => each.id === id));
      announced('comment', () => pages.edit(pull(number), comment, body));
    },
    react(number, id) {
      found(pull(number).comments.find((each) => each.id === id)).updatedAt = store.now() + 1;
    },
    review: (author, number, verdict, body = '') =>
      announced('review', () => pages.review(pull(number), author, verdict, body)),
    dismiss: (number, reviewer) => announced('review', () => pages.dismiss(pull(number), reviewer)),
    setStatus: (commit, status) => announced('status', () => pages.setStatus(commit, status)),
    statuses: (commit) => pages.statuses(commit),
    merge(number, method = 'merge') {
      const { branch, author, fork } = pull(number);
      if (!store.merge(pull(number), method, author)) throw new Error(`Pull request ${number} has conflicts`);
      announced('pull', () => store.moveBranch(branch, undefined, author, fork));
    },
    resolve: (ref) => store.resolve(ref),
    nextSecond: () => store.advanceClock(1000),
    limitNextRequest: () => server.limitNextRequest(),
  };
}
