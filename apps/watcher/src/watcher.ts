import { isNamedBy } from '@tenantry/git';
import { Caller } from '@tenantry/queue';
import { connect, openClone, openSource, type Role, type ServiceContext, Trigger } from '@tenantry/service';
import type { FastifyPluginCallback } from 'fastify';
import { Dashboard } from './dashboard/dashboard.ts';
import { webFilesRoute } from './dashboard/web-files.ts';
import { Members } from './instances/members.ts';
import { readOnlyInstance, Rosters } from './instances/roster.ts';
import type { Shared } from './lead.ts';
import type { WatcherOptions } from './options.ts';
import { Polls } from './polls.ts';
import { SharedPulls } from './shared-pulls.ts';
import { SharedRenders } from './shared-renders.ts';
import { TeamSources } from './sources/team-sources.ts';
import { webhookRoute } from './webhook.ts';

export interface Watcher {
  /** They may be served before the watcher starts or leads: a hint is kept until then. */
  routes: FastifyPluginCallback[];
  role: Role;
  /** For `/readyz`, while it answers 200. */
  remark: () => string | undefined;
}

export function createWatcher(options: WatcherOptions): Watcher {
  const hints = new Trigger();
  const dashboard = new Dashboard(options);
  let started: Members | undefined;
  let pullRequests: SharedPulls | undefined;
  let teamSources: TeamSources | undefined;
  function onHint(repository: string | undefined): void {
    const isOfTeam = repository !== undefined && teamSources?.hint(repository) && !isNamedBy(options.repo, repository);
    if (!isOfTeam) hints.fire();
    pullRequests?.hint(repository);
  }
  return {
    routes: [
      webhookRoute({ secret: options.webhookSecret, forge: options.forge, onHint }),
      ...dashboard.routes,
      webFilesRoute(),
    ],
    async role(service) {
      // A standby too tells its workers that they have a watcher, and is not ready without Redis.
      const presence = await Caller.open(service.broker);
      service.onStop(() => presence.close());
      const opened = await openShared(service, { options, dashboard }, hints);
      ({ teamSources } = opened);
      pullRequests = new SharedPulls(service, opened, () => members.ours());
      const shared = { ...opened, pullRequests };
      const rosters = options.all ? new Rosters(shared) : undefined;
      const roster = await (rosters ? rosters.at(await shared.source.remoteTip()) : readOnlyInstance(service, shared));
      const members: Members = new Members(service, shared, { roster, problems: () => presence.problems([]) });
      await members.start();
      started = members;
      dashboard.start(service, members);
      if (!rosters) return () => [...members.all.flatMap((member) => member.problems()), ...presence.problems([])];

      // It follows before any instance does, so one that a commit removes never sees that commit.
      const stopping = new AbortController();
      service.onStop(() => stopping.abort());
      async function polled(commit: string): Promise<void> {
        const next = await rosters?.at(commit);
        if (next && !stopping.signal.aborted) members.update(next);
      }
      shared.polls.follow({ polled }, stopping.signal);
      // An unready pod gets no webhooks and serves no dashboard, so no one cluster may make it so.
      return () => [
        ...shared.polls.problems(),
        ...presence.problems(members.peer ? [] : ['render', 'apply', 'report']),
      ];
    },
    remark: () => started && remarkOf(started, options),
  };
}

/** A standby has a clone too, to learn the instances' names and to take over quickly. */
async function openShared(
  service: ServiceContext,
  given: Pick<Shared, 'options' | 'dashboard'>,
  hints: Trigger,
): Promise<Omit<Shared, 'pullRequests'>> {
  const { options } = given;
  const { repo, verify } = options;
  const { log } = service;
  const { forge, fetchToken } = await connect(service, repo, options);
  const repository = await openClone(service, { purpose: 'source', url: repo, token: fetchToken, verify });
  const source = await openSource(repository, options);
  if (!forge) {
    const reason = options.credentials
      ? 'the repository is on no known forge; see --forge and --forge-url'
      : 'there is no forge token';
    log.info({ reason }, 'pull requests are off');
  }
  const platform = { url: repo, token: fetchToken, network: service.network, verify };
  const teamSources = await TeamSources.open(service, platform, options.pollMs);
  const polls = new Polls(source, hints, { ...options, log });
  return { ...given, repository, source, forge, polls, teamSources, renders: new SharedRenders() };
}

function remarkOf({ all: members, peer, faults }: Members, { all }: WatcherOptions): string | undefined {
  if (!all) return members[0]?.remark();
  if (peer) return `standby: ${peer} leads`;
  const troubles = members.flatMap((member) =>
    [...new Set(member.problems()), member.remark() ?? []].flat().map((text) => `${member.name}: ${text}`),
  );
  return ['ok', ...faults, ...troubles].join('\n');
}
