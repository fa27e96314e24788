import { setTimeout as sleep } from 'node:timers/promises';
import type { SandboxCluster } from '@tenantry/sandbox';
import { costOf, GITHUB_LIMITS, type LoggedRequest, startGitHub, startGitLab } from '@tenantry/sandbox/forges';
import type { Bench } from '../bench.ts';
import { onFreshCluster } from '../cluster/fresh.ts';
import { Service } from '../contenders/service.ts';
import { HostedRepository, until } from '../hosted-repository.ts';
import { quiet } from '../machine/usage.ts';
import { filesOf, TENANT } from '../units.ts';
import { flavorFile, tenantAt, tenantFile } from '../workload.ts';

const TENANTS = 10;
const RUNS = 3;
/** So many are approved, and wait for CI that never ends. */
const WAITING = 5;
const MERGES_AN_HOUR = 30;
const HOUR_MS = 3_600_000;
/** An hour at the default `--poll`. All that the service does when idle is timed in polls. */
const POLLS_AN_HOUR = 240;
const FAST_POLL_MS = 250;
/** GitLab's `updated_at` can be trusted after this long. */
const THROTTLE_MS = 80_000;
/** Longer than the service waits for its second look at a pull request, or between two writes. */
const SILENCE_MS = 2000;

/** A repository with many open pull requests: an idle hour on GitLab, and merges on GitHub. */
export async function pulls(bench: Bench): Promise<void> {
  const gitlab = new HostedRepository('gitlab', await startGitLab());
  const github = new HostedRepository('github', await startGitHub());
  try {
    await gitlab.start({
      'tenantry.yaml': 'name: bench\npullRequests:\n  autoMerge: true\n',
      ...flavorFile(bench.workload),
      ...filesOf(TENANT, TENANTS),
    });
    for (let index = 0; index < bench.options.pulls; index++) {
      const name = `open-${index}`;
      const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace: 'default' } };
      await gitlab.propose(name, { [`${name}/map.json`]: JSON.stringify(object) });
    }
    await onFreshCluster((cluster) =>
      serving(bench, gitlab, cluster, ['--poll', `${FAST_POLL_MS}ms`], (service) => idleHours(bench, gitlab, service)),
    );

    github.copyBranches(gitlab, 'refs/heads/*:refs/heads/*');
    await onFreshCluster(async (cluster) => {
      await serving(bench, github, cluster, [], (service) => merges(bench, github, service, 0));
      github.copyPulls(gitlab);
      await serving(bench, github, cluster, [], (service) => merges(bench, github, service, bench.options.pulls));
    });
  } finally {
    await Promise.all([gitlab.forge.stop(), github.forge.stop()]);
  }
}

async function idleHours({ results, options }: Bench, gitlab: HostedRepository, service: Service): Promise<void> {
  const { store, driver, requests } = gitlab.forge;
  const aMinuteLater = (): boolean => (store.advanceClock(THROTTLE_MS), true);
  await until(
    'the previews',
    () => aMinuteLater() && store.pulls.every(({ head }) => gitlab.isGreen(head, 'preview')),
    100,
  );
  const waiting = store.pulls.slice(0, WAITING);
  for (const { number, head } of waiting) {
    driver.setStatus(head, { context: 'ci', state: 'pending', description: 'Running' });
    gitlab.approve(number);
  }
  const waits = ({ body }: { body: string }): boolean => body.includes('a green ci');
  await until('the approvals', () => aMinuteLater() && waiting.every(({ comments }) => comments.some(waits)), 100);
  await sleep(2 * SILENCE_MS);

  // A poll that takes long puts off the next, so this hour is counted in polls, and not by the clock.
  let from = requests.length;
  const listsAPoll = Math.ceil(options.pulls / 100) + 1;
  const lists = (): number => requests.slice(from).filter(({ line }) => line.endsWith('/merge_requests')).length;
  await until('an hour of polls', () => lists() >= POLLS_AN_HOUR * listsAPoll, 100);
  results.add('idle hour without webhooks', options.pulls, requests.length - from);

  service.subscribeTo(gitlab.forge);
  gitlab.forge.announce('push');
  await sleep(2 * SILENCE_MS);
  from = requests.length;
  await sleep(POLLS_AN_HOUR * FAST_POLL_MS);
  results.add('idle hour with webhooks', options.pulls, requests.length - from);
}

/** Each is a pull request's whole life. The first only warms the service up. */
async function merges(
  { results, options }: Bench,
  github: HostedRepository,
  service: Service,
  open: number,
): Promise<void> {
  const { store, requests } = github.forge;
  async function settled(): Promise<void> {
    const base = store.tip('main');
    await until('the previews', () => service.timesLogged({ msg: 'previewed', base }) >= open, 200);
    await until('silence', () => store.now() - (requests.at(-1)?.at ?? 0) > SILENCE_MS, 100);
    await quiet();
  }
  service.subscribeTo(github.forge);
  await settled();
  for (let run = 0; run <= (options.runs ?? RUNS); run++) {
    const from = requests.length;
    const change = tenantFile({ ...tenantAt(0), pods: 100 + store.pulls.length });
    const number = await github.propose(`merged-${store.pulls.length}`, change);
    const head = github.headOf(number);
    await until('the preview', () => github.isGreen(head, 'preview'));
    await until('silence', () => store.now() - (requests.at(-1)?.at ?? 0) > SILENCE_MS, 100);
    github.approve(number);
    await until('the merge', () => store.pull(number)?.merged !== undefined);
    const [revision = '', mergedAt] = [store.tip('main'), performance.now()];
    await service.logged({ msg: 'synced', revision });
    const appliedMs = performance.now() - mergedAt;
    await until('the status', () => github.isGreen(revision, 'apply'));
    const reportedMs = performance.now() - mergedAt;
    await settled();
    if (run === 0) continue;

    results.add('merge: applied', open, appliedMs);
    results.add('merge: its status', open, reportedMs);
    const made = requests.slice(from);
    const ours = [
      `/${number}/`,
      head,
      revision,
      ...(store.pull(number)?.comments ?? []).map(({ id }) => `/comments/${id}`),
    ];
    const toOthers = made.filter(({ kind, line }) => kind === 'write' && !ours.some((part) => line.includes(part)));
    results.add('merge: requests', open, made.length);
    results.add('merge: writes to other pull requests', open, toOthers.length);
    results.add("merges: share of GitHub's nearest limit", open, 100 * shareOfLimits(made));
  }
}

/** Of an hour's limit, with so many merges; of a minute's, with the one. */
function shareOfLimits(ofOneMerge: readonly LoggedRequest[]): number {
  const shares = GITHUB_LIMITS.map(
    (limit) => (costOf(ofOneMerge, limit) * Math.ceil((MERGES_AN_HOUR * limit.windowMs) / HOUR_MS)) / limit.most,
  );
  return Math.max(...shares);
}

async function serving(
  bench: Bench,
  { name, token, forge }: HostedRepository,
  { productKubeconfig: kubeconfig }: SandboxCluster,
  flags: string[],
  work: (service: Service) => Promise<void>,
): Promise<void> {
  const service = await Service.start(bench, { repository: forge.cloneUrl, forge: { name, token }, kubeconfig, flags });
  await work(service).finally(() => service.stop());
}
