import { unitStatusOf } from '@tenantry/apply';
import type { Repository } from '@tenantry/git';
import type { Snapshot, Stages } from '@tenantry/pipeline';
import type { QueueName } from '@tenantry/queue';
import {
  Activity,
  LoggedBackoff,
  pause,
  type Problems,
  reasonToHold,
  type Remote,
  renderCache,
  type Source,
  Trigger,
} from '@tenantry/service';
import type { Dashboard } from './dashboard/dashboard.ts';
import { Overview } from './dashboard/overview.ts';
import { startReconciler } from './engine.ts';
import { followTips } from './follow-tips.ts';
import { resignIfHung } from './leader/resign.ts';
import type { Term } from './leader/term.ts';
import type { Notifier } from './notify/notifier.ts';
import type { WatcherOptions } from './options.ts';
import type { Polls } from './polls.ts';
import { RefusalPublisher } from './refusal-publisher.ts';
import { Reporter } from './reporter.ts';
import type { LedPulls, SharedPulls } from './shared-pulls.ts';
import type { SharedRenders } from './shared-renders.ts';
import type { TeamSources } from './sources/team-sources.ts';
import { keepResyncing, SyncLoop } from './sync-loop.ts';
import { type LedTarget, openTermContext } from './term-context.ts';
import { type Tip, TrustedTips } from './trusted-tips.ts';

/** How long a pass waits for a snapshot that is known to be coming. */
const NEWER_SNAPSHOT_MS = 60_000;

/** What a watcher has once for all its instances, whether it leads or stands by. */
export interface Shared {
  options: WatcherOptions;
  repository: Repository;
  source: Source;
  /** Without one, the platform's pull requests are off. */
  forge: Remote['forge'];
  dashboard: Dashboard;
  pullRequests: SharedPulls;
  polls: Polls;
  renders: SharedRenders;
  teamSources: TeamSources;
}

/** The same for one instance: `options.path` and `source` are its own. */
export interface LeaderContext extends Shared {
  /** Aborts when the instance leaves the branch, or the service stops. */
  left: AbortSignal;
  pulls?: LedPulls;
  notifier: Notifier;
  /** What people are told of, though the service is ready. */
  warnings: Set<Problems>;
}

/** Starts all that only the leader of an instance does. It ends with the term. */
export async function lead(term: Term, target: LedTarget, leaderContext: LeaderContext): Promise<Problems> {
  const service = term.context;
  const { log, onStop } = service;
  const { instance, cluster } = target;
  const { options, source, polls, renders } = leaderContext;
  const { repo, resyncMs, concurrency, confirmTarget, stuckAfterMs } = options;

  leaderContext.notifier.takingTheLead(instance);
  const ending = new AbortController();
  const stopping = AbortSignal.any([ending.signal, term.revoked, leaderContext.left]);
  const polled = new Trigger();
  function onChange(): void {
    tips.outdate();
    polled.fire();
  }
  const teamSources = leaderContext.teamSources.of(instance, { cluster, onChange }, stopping);
  // Never a tip from before the term: another leader may have applied a newer one.
  const tips = new TrustedTips(leaderContext, cluster, instance, teamSources.fetcher);
  const firstTip = await tips.at(await source.remoteTip());
  const tools = await openTermContext(term, target, options);
  const { caller, metrics, priorityGate } = tools;
  const reporter = new Reporter({ repository: repo, instance, caller, log, metrics });
  onStop(() => reporter.stop());
  const refusals = new RefusalPublisher({ target, forge: leaderContext.forge, log, metrics });
  onStop(() => refusals.stop());
  const warnings = (): string[] => reporter.warnings();
  leaderContext.warnings.add(warnings);
  onStop(() => void leaderContext.warnings.delete(warnings));

  const trigger = new Trigger();
  const passes = new Activity('the sync', stuckAfterMs);
  const { reconciler, sync } = await startReconciler(service, {
    target,
    concurrency,
    confirmTarget,
    tools,
    source,
    renders,
    trigger,
    passes,
  });
  leaderContext.notifier.inherit(
    reconciler.view.records.values().map((record) => ({ id: record.id, ...unitStatusOf(record) })),
    reconciler.view.rollouts,
  );

  const { view, isIntact } = reconciler;
  const previewTools = {
    clusterId: target.clusterId,
    renderer: tools.renderer,
    caller,
    priorityGate,
    cache: renderCache(service.broker),
    live: { cluster, view, isIntact },
    shared: (render: Stages['render']) => renders.for(instance, render),
  };
  const pulls = await leaderContext.pullRequests.join(term, instance, previewTools, {
    stopping,
    onConfirmation: () => trigger.fire(),
    countError: () => metrics.failed('forge'),
  });
  leaderContext.pulls = pulls;
  const overview = new Overview({
    instance,
    branch: source.branch,
    repo,
    reconciler,
    board: pulls.platform?.board,
    teams: pulls.teams,
  });
  leaderContext.dashboard.show(overview, leaderContext, stopping);

  const syncBackoff = new LoggedBackoff('sync', log, () => metrics.failed('sync'));
  const resyncBackoff = new LoggedBackoff('resync the cluster', log, () => metrics.failed('sync'));
  const loop = new SyncLoop({
    async sync(snapshot, wanted) {
      // The newer snapshot cuts this pass short.
      if (await teamSources.isBehind(snapshot, view.records.values())) await pause(NEWER_SNAPSHOT_MS, wanted.signal);
      return sync(snapshot, wanted);
    },
    trigger,
    backoff: syncBackoff,
    priorityGate,
    onPass(pass) {
      reporter.passEnded(pass);
      if (!pass.superseded) leaderContext.notifier.synced(pass.result);
      pulls.passEnded(pass);
      overview.passEnded(pass);
    },
  });

  const resyncing = new Activity('the resync', stuckAfterMs);
  const giveWay = (): Promise<void> => priorityGate.giveWay().then(() => resyncing.advanced());
  const resyncs = {
    resync: () => resyncing.run(() => reconciler.resync({ signal: stopping, giveWay })).then(() => loop.resynced()),
    resyncMs,
    backoff: resyncBackoff,
  };

  let queues: QueueName[] = [];
  let taken: Tip | undefined;
  function take(tip: Tip): void {
    const { commit, snapshot, refusal } = tip;
    const before = taken;
    taken = tip;
    if (!before || before.refusal !== refusal) {
      reporter.tipRefused(refusal);
      refusals.publish(tip);
      if (!snapshot && refusal) {
        loop.follow(undefined);
        reporter.tipHeld(commit, refusal);
      }
    }
    if (snapshot && snapshot !== before?.snapshot) follow(snapshot, before?.snapshot);
  }

  function follow(snapshot: Snapshot, before: Snapshot | undefined): void {
    const { revision } = snapshot.catalog;
    queues = queuesNeededBy(snapshot);
    teamSources.follow(snapshot);
    if (revision !== before?.catalog.revision) log.info({ branch: source.branch, revision }, 'new tip');
    for (const [home, { tree }] of snapshot.checkouts) {
      if (tree && tree.revision !== before?.checkouts.get(home)?.tree?.revision)
        log.info({ source: home, revision: tree.revision }, 'new tip of a source');
    }
    const reason = reasonToHold(snapshot, instance);
    pulls.tipChanged(snapshot, reason !== undefined);
    overview.tipChanged(snapshot, reason !== undefined);
    loop.follow(reason ? undefined : snapshot);
    if (reason) reporter.tipHeld(revision, reason);
  }

  const gitProblems = followTips({ ...options, polls, tips, first: firstTip, polled, tools, log, take }, stopping);
  const working = Promise.all([
    loop.run(stopping),
    keepResyncing(resyncs, stopping),
    resignIfHung(term, passes, stopping),
  ]);
  onStop(async () => {
    ending.abort();
    await working;
  });

  const parts = [syncBackoff, resyncBackoff, passes, resyncing, reporter];
  return () => [...gitProblems(), ...parts.flatMap((part) => part.problems()), ...caller.problems(queues)];
}

function queuesNeededBy({ catalog }: Snapshot): QueueName[] {
  const types = new Set(Array.from(catalog.units.values(), ({ type }) => type));
  const forAnsible: QueueName[] = types.has('play') ? ['check', 'run'] : types.has('watch') ? ['run'] : [];
  return ['render', 'apply', 'report', ...forAnsible];
}
