import { join } from 'node:path';
import { openCluster } from '@tenantry/kube';
import { messageOf } from '@tenantry/model';
import { Plays, Reconciler, type Snapshot } from '@tenantry/pipeline';
import { Caller, type QueueName } from '@tenantry/queue';
import { createRenderer } from '@tenantry/render';
import { type Access, connect, openClone, type Problems, type Role, type ServiceContext } from '@tenantry/service';
import type { FastifyPluginCallback } from 'fastify';
import { Alarm } from './alarm.ts';
import { followBranch } from './follow-branch.ts';
import { createMetrics } from './metrics.ts';
import { Outage } from './outage.ts';
import { PullRequests } from './pulls/pull-requests.ts';
import { remotePlayStages, remoteStages, renderCache, type RunningPass } from './remote-stages.ts';
import { Reporter } from './reporter.ts';
import { openSource, reasonToHold, requireInstance } from './source.ts';
import { SyncLoop } from './sync-loop.ts';
import { createWatchHost } from './watch-host.ts';
import { webhookRoute } from './webhook.ts';

export interface WatcherOptions extends Access {
  repo: string;
  branch?: string;
  path?: string;
  kubeconfig?: string;
  context?: string;
  helm?: string;
  pollMs: number;
  resyncMs: number;
  /** How many units may be with the workers at once. */
  concurrency: number;
  webhookSecret: string | undefined;
}

export interface Watcher {
  /** It may be served before the watcher starts: a hint is kept until then. */
  route: FastifyPluginCallback;
  role: Role;
}

/** Who hears of a webhook. */
interface Hints {
  branch: Alarm;
  pulls?: PullRequests;
}

export function createWatcher(options: WatcherOptions): Watcher {
  const hints: Hints = { branch: new Alarm() };
  function onHint(): void {
    hints.branch.ring();
    hints.pulls?.hint();
  }
  return {
    route: webhookRoute({ secret: options.webhookSecret, forge: options.forge, onHint }),
    role: (service) => watch(service, options, hints),
  };
}

async function watch(service: ServiceContext, options: WatcherOptions, hints: Hints): Promise<Problems> {
  const { broker, network, env, log, onStop } = service;
  const { repo, kubeconfig, context, helm, pollMs, resyncMs, concurrency } = options;

  const stopping = new AbortController();
  const remote = await connect(service, repo, options, stopping.signal);
  const repository = await openClone(service, { purpose: 'source', url: repo, token: remote.fetchToken });
  const source = await openSource(repository, options, async () => (await hints.pulls?.confirmations()) ?? new Map());
  await source.remoteTip();
  const firstTip = await source.fetchTip();
  const instance = requireInstance(firstTip).name;

  const cluster = await openCluster({ kubeconfig, context, env, network });
  onStop(() => cluster.close());
  const renderer = createRenderer({ helm, env, remote: { network, cacheDirectory: join(service.dataDir, 'charts') } });
  onStop(() => renderer.close());
  const caller = await Caller.open(broker);
  onStop(() => caller.close());
  const metrics = createMetrics(service.metrics, caller);
  const reporter = new Reporter({ repository: repo, instance, caller, log, metrics });
  onStop(() => reporter.stop());

  const alarm = new Alarm();
  let running: RunningPass = firstTip.catalog;
  const following = new AbortController();
  onStop(() => following.abort());
  const reconciler = await Reconciler.start({
    instance,
    cluster,
    renderer,
    concurrency,
    stages: remoteStages(caller, () => running),
    plays: new Plays({ stages: remotePlayStages(caller), onEnd: () => alarm.ring() }),
    watches: createWatchHost(service, {
      cluster,
      caller,
      snapshotAt: (commit) => source.at(commit),
      onChange: () => alarm.ring(),
    }),
    cache: renderCache(broker),
    signal: following.signal,
    onChange: () => alarm.ring(),
    onError(error) {
      metrics.failed('cluster');
      log.warn({ error: messageOf(error) }, 'cannot follow the cluster');
    },
  });
  if (remote.forge) {
    const countError = (): void => metrics.failed('forge');
    hints.pulls = new PullRequests({
      context: {
        forge: remote.forge,
        repository,
        instance,
        branch: source.branch,
        pollMs,
        log,
        countError,
        stopping: stopping.signal,
      },
      tools: { caller, renderer, cache: renderCache(broker), live: { cluster, view: reconciler.view } },
      pushClone: await openClone(service, { purpose: 'revert', url: repo, token: remote.pushToken }),
      path: firstTip.path,
      onConfirmation: () => alarm.ring(),
    });
  } else {
    const reason = options.credentials
      ? 'the repository is on no known forge; see --forge and --forge-url'
      : 'there is no forge token';
    log.info({ reason }, 'pull requests are off');
  }
  const { pulls } = hints;

  const syncOutage = new Outage('sync', log, () => metrics.failed('sync'));
  const gitOutage = new Outage('read the repository', log, () => metrics.failed('git'));
  const loop = new SyncLoop({
    sync(snapshot, { signal, verify }) {
      running = { revision: snapshot.catalog.revision, signal };
      return reconciler.sync(snapshot, { signal, verify });
    },
    resyncMs,
    alarm,
    outage: syncOutage,
    onPass(pass) {
      reporter.passEnded(pass);
      pulls?.passEnded(pass);
    },
  });

  let queues: QueueName[] = [];
  function take(snapshot: Snapshot): string {
    queues = queuesNeededBy(snapshot);
    const { revision } = snapshot.catalog;
    log.info({ instance, branch: source.branch, revision }, 'new tip');
    const reason = reasonToHold(snapshot, instance);
    pulls?.tipChanged(snapshot, reason !== undefined);
    loop.follow(reason ? undefined : snapshot);
    if (reason) reporter.tipHeld(revision, reason);
    return revision;
  }

  // Nothing waits for a poll in flight: it has nothing to finish.
  void followBranch({
    commit: take(firstTip),
    pollMs,
    hints: hints.branch,
    outage: gitOutage,
    signal: stopping.signal,
    remoteTip: () => source.remoteTip().finally(() => metrics.polled()),
    takeTip: async () => take(await source.fetchTip()),
  });
  const working = Promise.all([loop.run(stopping.signal), pulls?.run()]);
  onStop(async () => {
    stopping.abort();
    await working;
  });

  return () => [gitOutage, syncOutage, reporter].flatMap((part) => part.problems()).concat(caller.problems(queues));
}

function queuesNeededBy({ catalog }: Snapshot): QueueName[] {
  const types = new Set(Array.from(catalog.units.values(), ({ type }) => type));
  const forAnsible: QueueName[] = types.has('play') ? ['check', 'run'] : types.has('watch') ? ['run'] : [];
  return ['render', 'apply', 'report', ...forAnsible];
}
