import type { Repository } from '@tenantry/git';
import { UnreachableError } from '@tenantry/model';
import type { Reconciler } from '@tenantry/pipeline';
import { PullRequests } from '@tenantry/pulls';
import { connect, openClone, renderCache, type ServiceContext, type Source, type Trigger } from '@tenantry/service';
import type { WatcherOptions } from './options.ts';
import type { TermContext } from './term-context.ts';

interface Followed {
  options: WatcherOptions;
  instance: string;
  repository: Repository;
  source: Source;
}

interface PullOptions {
  tools: TermContext;
  reconciler: Reconciler;
  path: string;
  /** Asks for another pass. */
  trigger: Trigger;
  stopping: AbortSignal;
}

/** The forge and the clone that pushes are opened each time the Lease is won, so that neither writes once it is lost. */
export async function openPullRequests(
  service: ServiceContext,
  { options, instance, repository, source }: Followed,
  {
    tools: { cluster, clusterId, renderer, caller, metrics, priorityGate },
    reconciler: { view, isIntact },
    path,
    trigger,
    stopping,
  }: PullOptions,
): Promise<PullRequests> {
  const { broker, log } = service;
  const { repo, pollMs, publicUrl } = options;
  const { forge, pushToken, committer } = await connect(service, repo, options, stopping);
  if (!forge) throw new UnreachableError('the forge no longer shows which kind it is; name it with --forge');
  const countError = (): void => metrics.failed('forge');
  return new PullRequests({
    context: {
      forge,
      repository,
      reader: source.reader.beside(),
      instance,
      branch: source.branch,
      pollMs,
      publicUrl,
      log,
      countError,
      stopping,
    },
    tools: { clusterId, caller, renderer, priorityGate, cache: renderCache(broker), live: { cluster, view, isIntact } },
    pushClone: await openClone(service, { purpose: 'revert', url: repo, token: pushToken, committer }),
    path,
    onConfirmation: () => trigger.fire(),
  });
}
