import { Candidate, openCluster, Revocations } from '@tenantry/kube';
import { UsageError } from '@tenantry/model';
import { TargetGuard } from '@tenantry/pipeline';
import { Caller } from '@tenantry/queue';
import {
  connect,
  openClone,
  openSource,
  type Problems,
  requireInstance,
  type Role,
  type ServiceContext,
  Trigger,
} from '@tenantry/service';
import type { FastifyPluginCallback } from 'fastify';
import { Dashboard } from './dashboard/dashboard.ts';
import { webFilesRoute } from './dashboard/web-files.ts';
import { type Hints, lead, type LeaderContext } from './lead.ts';
import { Election } from './leader/election.ts';
import { Notifier } from './notify/notifier.ts';
import type { WatcherOptions } from './options.ts';
import { openLeaderCluster } from './term-context.ts';
import { instanceAppliedFrom } from './trusted-tips.ts';
import { webhookRoute } from './webhook.ts';

const SHORTEST_LEASE_TIMEOUT_MS = 5000;

export interface Watcher {
  /** They may be served before the watcher starts or leads: a hint is kept until then. */
  routes: FastifyPluginCallback[];
  role: Role;
  /** For `/readyz`, while another watcher leads. */
  remark: () => string | undefined;
}

export function createWatcher(options: WatcherOptions): Watcher {
  const hints: Hints = { branch: new Trigger() };
  const dashboard = new Dashboard(options);
  let election: Election | undefined;
  function onHint(): void {
    hints.branch.fire();
    hints.pulls?.hint();
  }
  return {
    routes: [
      webhookRoute({ secret: options.webhookSecret, forge: options.forge, onHint }),
      dashboard.route,
      webFilesRoute(),
    ],
    async role(service) {
      // A standby too tells its workers that they have a watcher, and is not ready without Redis.
      const presence = await Caller.open(service.broker);
      service.onStop(() => presence.close());
      const notifier = new Notifier(service, options);
      const warnings = new Set<Problems>();
      const { opened, signedOut } = await openElection(service, { options, notifier, hints, dashboard, warnings });
      await opened.start();
      election = opened;
      const problems = (): string[] => [...opened.problems(), ...presence.problems([])];
      const troubles = (): string[] => [...problems(), ...[...warnings].flatMap((each) => each())];
      notifier.start({ problems: troubles, isStandby: () => opened.remark() !== undefined });
      dashboard.start(service, { problems: troubles, remark: () => opened.remark(), signedOut });
      return problems;
    },
    remark: () => election?.remark(),
  };
}

/** Opens what a standby has too: a clone, to learn the instance's name and to take over quickly, the Lease and the sign-outs. */
async function openElection(
  service: ServiceContext,
  given: Pick<LeaderContext, 'options' | 'notifier' | 'hints' | 'dashboard' | 'warnings'>,
): Promise<{ opened: Election; signedOut: Revocations }> {
  const { options, hints } = given;
  const { network, env, log, onStop } = service;
  const { repo, kubeconfig, context, confirmTarget, leaseMs } = options;

  const { forge, fetchToken } = await connect(service, repo, options);
  const repository = await openClone(service, {
    purpose: 'source',
    url: repo,
    token: fetchToken,
    verify: options.verify,
  });
  const source = await openSource(repository, options, async () => (await hints.pulls?.confirmations()) ?? new Map());
  const commit = await source.remoteTip();
  const refusal = await repository.whyUntrusted(commit);
  const tip = refusal === undefined ? await source.at(commit) : undefined;
  const named = tip && requireInstance(tip).name;
  if (!forge) {
    const reason = options.credentials
      ? 'the repository is on no known forge; see --forge and --forge-url'
      : 'there is no forge token';
    log.info({ reason }, 'pull requests are off');
  }

  // With a connection of its own, a renewal never waits behind a sync's requests.
  const timeoutMs = Math.max(leaseMs / 3, SHORTEST_LEASE_TIMEOUT_MS);
  const cluster = await openCluster({
    kubeconfig,
    context,
    env,
    network,
    timeoutMs,
    onChosen: (choice) => log.info({ instance: named, ...choice }, 'using the cluster'),
  });
  onStop(() => cluster.close());
  // A tip that is not trusted does not get to name the instance.
  const instance = named ?? (await instanceAppliedFrom({ options, repository, source }, cluster, commit));
  if (instance === undefined) {
    throw new UsageError(
      `${refusal ?? ''}, and this cluster has no earlier commit to keep; push a commit that is signed by a key in --verify`,
    );
  }
  // Before the Lease, so that a watcher at the wrong cluster does not keep the right one from leading.
  if (tip) await new TargetGuard(cluster, instance, { confirmTarget, follows: source }).check(tip);

  const signedOut = new Revocations(cluster.client);
  if (options.dashboardToken !== undefined)
    await signedOut.follow(({ message }) => log.warn({ error: message }, 'cannot follow sign-outs'));
  const opened = new Election(service, {
    candidate: new Candidate(cluster, `leader-${instance}`, leaseMs / 1000),
    leaseMs,
    async lead(term) {
      const target = { instance, cluster: await openLeaderCluster(term, options) };
      return lead(term, target, { ...given, repository, source, forge });
    },
  });
  return { opened, signedOut };
}
