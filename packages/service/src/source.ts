import { type CatalogReader, createCatalogReader, type FoundInstance } from '@tenantry/catalog';
import { KINDS } from '@tenantry/commands';
import type { Repository } from '@tenantry/git';
import { type Instance, isError, summarize, UsageError } from '@tenantry/model';
import { type Snapshot, snapshotOf, type SourceFetcher } from '@tenantry/pipeline';
import pLimit from 'p-limit';

/** One directory of one branch. */
export interface Source {
  readonly branch: string;
  readonly reader: Pick<CatalogReader, 'beside'>;
  remoteTip(): Promise<string>;
  /** Without a fetcher, the teams' own repositories are left unread. */
  at(commit: string, fetcher?: SourceFetcher): Promise<Snapshot>;
  /** Those at and below the directory. */
  instancesAt(commit: string): Promise<FoundInstance[]>;
  /** Another directory. It shares the clone and the parsed files. */
  of(path: string, confirmations: Confirmations): Source;
}

interface Place {
  branch?: string | undefined;
  path?: string | undefined;
}

type Confirmations = Parameters<typeof snapshotOf>[0]['confirmations'];

export async function openSource(repository: Repository, place: Place): Promise<Source> {
  const branch = place.branch ?? (await repository.defaultBranch());
  const reader = createCatalogReader({ kinds: KINDS, env: process.env });
  // Instances that read side by side would each parse what they share.
  const inTurn = pLimit(1);

  async function remoteTip(): Promise<string> {
    const tip = await repository.remoteTip(branch);
    if (tip === undefined) throw new UsageError(`the repository has no branch "${branch}"; check --branch`);
    return tip;
  }

  function of(path: string | undefined, confirmations?: Confirmations): Source {
    return {
      branch,
      reader,
      remoteTip,
      of,
      async at(wanted, fetcher) {
        const commit = await repository.fetch(wanted);
        return inTurn(() => snapshotOf({ repository, reader, commit, path, fetcher, confirmations }));
      },
      instancesAt: async (commit) => reader.instances(await repository.tree(await repository.fetch(commit)), path),
    };
  }
  return of(place.path);
}

export function requireInstance(snapshot: Snapshot): Instance {
  if (!snapshot.catalog.instance) throw new UsageError(whyNoInstance(snapshot));
  return snapshot.catalog.instance;
}

/** Why nothing of this tip may be applied or deleted, if that is so. */
export function reasonToHold(snapshot: Snapshot, name: string): string | undefined {
  const { instance } = snapshot.catalog;
  if (!instance) return whyNoInstance(snapshot);
  if (instance.name === name) return undefined;
  return `tenantry.yaml changes the name from "${name}" to "${instance.name}"; change it back, or restart Tenantry with --confirm-target to run it as a new instance`;
}

function whyNoInstance({ catalog }: Snapshot): string {
  const errors = catalog.diagnostics.filter((found) => isError(found) && /(^|\/)tenantry\.ya?ml$/.test(found.file));
  return summarize(errors) || 'the branch has no tenantry.yaml; add one, or name its directory with --path';
}
