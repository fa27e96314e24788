import { unless } from '../forge-error.ts';
import type { MissingRight } from '../forge.ts';
import { type GitHubClient, type Repo, statusOf } from './client.ts';

const NO_COMMIT = '0'.repeat(40);

/**
 * GitHub does not show what a fine-grained token may do. But it checks the right before it validates a request, so a
 * write that cannot succeed gets 422 with the right, and 403 or 404 without.
 */
export async function missingRights({ api }: GitHubClient, here: Repo, branch: string): Promise<MissingRight[]> {
  const trials: [MissingRight, () => Promise<unknown>][] = [
    [
      { right: 'the permission "Contents: write"', neededTo: 'merge, and push reverts', need: 'always' },
      () => api.git.createRef({ ...here, ref: `refs/heads/${branch}`, sha: NO_COMMIT }),
    ],
    [
      { right: 'the permission "Pull requests: write"', neededTo: 'comment, and open reverts', need: 'always' },
      () => api.pulls.create({ ...here, title: 'Tenantry', head: branch, base: branch }),
    ],
    [
      { right: 'the permission "Commit statuses: write"', neededTo: 'set statuses', need: 'always' },
      () => api.repos.createCommitStatus({ ...here, sha: NO_COMMIT, state: 'pending' }),
    ],
    [
      {
        right: 'the permission "Checks: read", which a fine-grained token cannot have',
        neededTo: 'name the check runs that auto-merge waits for',
        need: 'optional',
      },
      () => api.checks.listForRef({ ...here, ref: branch, per_page: 1 }),
    ],
  ];
  const missing: MissingRight[] = [];
  for (const [right, trial] of trials) {
    await trial().catch((error: unknown) => {
      if ([403, 404].includes(statusOf(error) ?? 0)) missing.push(right);
      else if (statusOf(error) !== 422) throw error;
    });
  }
  if (missing.every(({ need }) => need === 'optional')) return missing;

  // Only a classic token has scopes, and only a person's token has a role.
  const scopes = (await unless([403], api.users.getAuthenticated()))?.headers['x-oauth-scopes']?.split(/, */);
  const everything = { neededTo: 'comment, set statuses and merge', need: 'always' } as const;
  if (scopes && !scopes.includes('repo')) return [{ right: 'the scope "repo"', ...everything }];
  const { permissions } = (await api.repos.get(here)).data;
  if (permissions?.pull && !permissions.push) return [{ right: 'the role Write', ...everything }];
  return missing;
}
