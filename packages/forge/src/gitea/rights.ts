import { encodePath } from '../encode-path.ts';
import { ForgeError } from '../forge-error.ts';
import type { MissingRight } from '../forge.ts';
import type { GiteaApi } from './api.ts';
import { branchRightsSchema, ownRightsSchema } from './schema.ts';

/** Gitea checks a token's scope before all else, and names it. So each is tried with a request that cannot change anything. */
export async function missingRights(api: GiteaApi, repo: string, branch: string): Promise<MissingRight[]> {
  const trials = [
    ['write:repository', 'set statuses and merge', 'POST', `${repo}/pulls`],
    ['write:issue', 'comment', 'POST', `${repo}/issues/0/comments`],
    ['read:user', 'know its own comments', 'GET', '/user'],
    ['read:organization', "see who is in an organisation's teams", 'GET', '/teams/0'],
  ] as const;
  const missing: MissingRight[] = [];
  for (const [scope, neededTo, method, path] of trials) {
    await api.send(method, path, method === 'POST' ? {} : undefined).catch((error: unknown) => {
      if (!(error instanceof ForgeError) || error.status >= 500) throw error;
      if (error.status === 403 && error.message.includes('required scope'))
        missing.push({
          right: `the scope "${scope}"`,
          neededTo,
          need: scope === 'read:organization' ? 'optional' : 'always',
        });
    });
  }
  if (missing.some(({ need }) => need === 'always')) return missing;
  if (!(await api.get(repo, ownRightsSchema)).permissions.push)
    missing.push({ right: 'write access to the repository', neededTo: 'set statuses and merge', need: 'always' });
  else if (!(await api.get(`${repo}/branches/${encodePath(branch)}`, branchRightsSchema)).user_can_merge)
    missing.push({ right: `a place on the merge allowlist of ${branch}`, neededTo: 'merge', need: 'auto-merge' });
  return missing;
}
