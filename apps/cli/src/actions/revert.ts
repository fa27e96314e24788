import { openRevert, type RevertOutcome } from '@tenantry/commands';
import { openForge } from '@tenantry/forge';
import { originOf, resolveInCheckout } from '@tenantry/git';
import { UsageError } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import { oneLine } from '@tenantry/report';
import { committerOf } from '@tenantry/service';
import { ExitCode } from '../exit-code.ts';
import { forgeCredentials, type ForgeOptions, readSigningKey } from '../forge-options.ts';
import { withScope } from '../scope.ts';
import { openTemporaryClone } from '../temporary-clone.ts';

export interface RevertOptions extends ForgeOptions {
  repo?: string;
  branch?: string;
  caFile?: string;
}

export async function revert(name: string, options: RevertOptions): Promise<number> {
  const { env } = process;
  const origin = await originOf('.');
  const url = options.repo ?? origin;
  if (url === undefined) throw new UsageError('this is not a git checkout with an origin; give --repo');
  const credentials = forgeCredentials(env);
  if (!credentials) throw new UsageError('set TENANTRY_FORGE_TOKEN to a token that may push and open pull requests');
  const commit = (url === origin ? await resolveInCheckout('.', name) : undefined) ?? name;

  const outcome = await withScope(async (scope) => {
    const network = scope.use(createNetwork({ env, caFile: options.caFile }));
    const { forgeUrl } = options;
    const forge = await openForge({
      name: options.forge,
      repoUrl: url,
      forgeUrl,
      credentials,
      network,
      signal: scope.signal,
    });
    if (!forge) throw new UsageError('cannot tell which forge holds the repository; give --forge and --forge-url');
    const committer = committerOf({ ...options, signingKey: readSigningKey(env) }, forge);
    const repository = await openTemporaryClone(scope, { url, network, token: () => forge.gitToken(), committer });
    const branch = options.branch ?? (await repository.defaultBranch());
    return openRevert({ repository, forge, branch, target: { commit }, again: true });
  });
  return report(outcome);
}

function report(outcome: RevertOutcome): number {
  const { stdout, stderr } = process;
  if (outcome.status === 'conflict') {
    const files = outcome.files.map((file) => `  ${oneLine(file)}\n`).join('');
    stderr.write(`error: later commits conflict with the revert in:\n${files}Run "git revert" and resolve them.\n`);
    return ExitCode.problems;
  }
  if (outcome.status === 'nothing') {
    stderr.write('Nothing to revert: the branch does not hold that change any more.\n');
  } else if (outcome.pull) {
    if (outcome.status === 'exists') stderr.write(`Its revert is ${outcome.pull.state} already.\n`);
    stdout.write(`${outcome.pull.url}\n`);
  }
  return ExitCode.fine;
}
