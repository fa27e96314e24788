import { createCatalogReader } from '@tenantry/catalog';
import { KINDS, withClashes } from '@tenantry/commands';
import type { Forge } from '@tenantry/forge';
import type { Repository, RepositoryOptions } from '@tenantry/git';
import { type Catalog, count, isError, summarize, type Tree } from '@tenantry/model';
import { connect } from '@tenantry/service';
import { forgeCredentials } from '../forge-options.ts';
import { readSecret } from '../secrets.ts';
import { openTemporaryClone } from '../temporary-clone.ts';
import { type Check, type CheckResult, failed, foundBy, ok, warning } from './check.ts';
import type { Visit } from './visit.ts';

const GIT_FIX = 'check --repo, and that "git ls-remote" reaches it from here';
const FORGE_FIX = "check --forge-url and TENANTRY_FORGE_TOKEN, and the token's scopes";

type Token = RepositoryOptions['token'];

interface Tip {
  branch: string;
  tree: Tree;
}

/** Git, the forge, and what the branch holds. */
export async function checkRemote(visit: Visit): Promise<{ checks: Check[]; catalogs?: Catalog[] }> {
  const { flags, env, role, has, check, network } = visit;
  const { repo, forge: name, forgeUrl } = flags;
  if (!has('watcher', 'report')) return { checks: [] };
  if (repo === undefined) {
    const judge = role === 'watcher' ? failed : warning;
    const checkResult = judge(
      'no repository is named, so git and the forge are not checked',
      'give --repo, or TENANTRY_REPO',
    );
    return { checks: [{ name: 'git-fetch', ...checkResult }] };
  }

  const login = await check('forge', FORGE_FIX, async (signal) => {
    const access = { credentials: forgeCredentials(env), gitToken: readSecret(env, 'TENANTRY_GIT_TOKEN') };
    const remote = await connect({ network: foundBy(network) }, repo, { ...access, forge: name, forgeUrl }, signal);
    const checkResult = remote.forge
      ? ok('found')
      : access.credentials
        ? warning('the repository is on no known forge, so pull requests are off', 'give --forge and --forge-url')
        : warning('there is no forge token, so pull requests are off', 'set TENANTRY_FORGE_TOKEN');
    return { ...checkResult, found: remote };
  });
  /** Git may well work while the forge's API does not. */
  function tokenTo(use: 'fetchToken' | 'pushToken'): Token {
    if (login.found) return login.found[use];
    const [git, forge] = [readSecret(env, 'TENANTRY_GIT_TOKEN'), readSecret(env, 'TENANTRY_FORGE_TOKEN')];
    return use === 'fetchToken' ? (git ?? forge) : (forge ?? git);
  }

  async function askToPush(url: string): Promise<CheckResult<never>> {
    await (await openClone(visit, url, tokenTo('pushToken'))).checkPush();
    if (await login.found?.forge?.isReadOnly?.()) {
      return failed("the forge token's account may only read", 'give that account write access to the repository');
    }
    return ok('the remote lets a push begin; nothing was sent');
  }

  // A watcher pushes only reverts, which need a forge.
  const pushes = has('report') || login.found?.forge !== undefined;
  const push = Promise.all(pushes ? [check('git-push', GIT_FIX, () => askToPush(repo))] : []);
  if (!has('watcher')) return { checks: [...(await push), ...(login.status === 'failed' ? [login] : [])] };

  const tip = await check('git-fetch', GIT_FIX, async () => {
    return fetchTip(await openClone(visit, repo, tokenTo('fetchToken')), flags.branch);
  });
  const forge = login.found?.forge;
  const content = await check('repository', 'run "tenantry check" on it', () => readCatalogs(visit, foundBy(tip).tree));
  const merges = content.found?.some(({ instance }) => instance?.pullRequests.autoMerge) ?? false;
  const branch = tip.found?.branch ?? flags.branch ?? 'main';
  const api = forge ? await check('forge', FORGE_FIX, () => askForge(forge, branch, tip.found?.tree, merges)) : login;
  return { checks: [tip, ...(await push), content, api], catalogs: content.found };
}

function openClone({ env, network, scope }: Visit, url: string, token: Token): Promise<Repository> {
  return openTemporaryClone(scope, { url, token, env, network: foundBy(network) });
}

async function fetchTip(repository: Repository, named: string | undefined): Promise<CheckResult<Tip>> {
  const branch = named ?? (await repository.defaultBranch());
  if (!(await repository.remoteTip(branch))) return failed(`there is no branch "${branch}"`, 'check --branch');
  const tree = await repository.tree(await repository.fetch(`refs/heads/${branch}`));
  return ok(`${branch} is at ${tree.revision.slice(0, 7)}`, { branch, tree });
}

async function readCatalogs({ flags, env }: Visit, tree: Tree): Promise<CheckResult<Catalog[]>> {
  const { path = '.', all } = flags;
  const reader = createCatalogReader({ kinds: KINDS, env });
  const members = all ? withClashes(await reader.instances(tree, path)) : [{ path, clash: undefined }];
  const catalogs: Catalog[] = [];
  for (const member of members) catalogs.push(await reader.read(tree, member.path));
  const errors = [
    ...members.flatMap(({ clash }) => clash ?? []),
    ...catalogs.flatMap(({ diagnostics }) => diagnostics.filter(isError)),
  ];
  const names = catalogs.flatMap(({ instance }) => instance?.name ?? []);
  if (names.length === 0) {
    const fix = 'add or correct tenantry.yaml, or name its directory with --path';
    return failed(summarize(errors) || 'the branch has no tenantry.yaml', fix);
  }
  if (errors.length > 0)
    return { ...failed(summarize(errors), 'correct the files; "tenantry check" lists every error'), found: catalogs };
  const units = catalogs.reduce((sum, catalog) => sum + catalog.units.size, 0);
  return ok(
    `${names.length > 1 ? 'instances' : 'instance'} ${names.join(', ')}, with ${count(units, 'unit')}`,
    catalogs,
  );
}

/** Tries the rights, and then reads one of each thing that the watcher reads. */
async function askForge(
  forge: Forge,
  branch: string,
  tip: Tree | undefined,
  merges: boolean,
): Promise<CheckResult<never>> {
  const missing = await forge.missingRights(branch);
  const needed = missing.filter(({ need }) => need === 'always' || (need === 'auto-merge' && merges));
  if (needed.length > 0) {
    const rights = needed.map(({ right }) => right).join(' and ');
    return failed(
      `the token cannot ${needed.map(({ neededTo }) => neededTo).join(', nor ')}`,
      `give it, or its account, ${rights}`,
    );
  }
  const pull = (await forge.listPulls('open', branch))[0] ?? (await forge.listPulls('merged', branch))[0];
  await Promise.all([tip && forge.listStatuses(tip.revision), pull && forge.listComments(pull.number)]);
  const remarks = missing.map(({ right, neededTo }) => ` (to ${neededTo}, it would also need ${right})`);
  return ok(`the token has the rights that are needed${remarks.join('')}`);
}
