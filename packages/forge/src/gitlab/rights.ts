import { unless } from '../forge-error.ts';
import type { MissingRight } from '../forge.ts';
import type { GitLabClient } from './client.ts';
import { Branch, DEVELOPER, Member, Protection, Token, User } from './schema.ts';

const ALLOWED_TO_MERGE = 'a role that is "Allowed to merge" into the protected branch (Maintainer by default)';

/** From what GitLab states. A trial status would leave a pipeline behind, even if it were refused. */
export async function missingRights(api: GitLabClient, project: string, branch: string): Promise<MissingRight[]> {
  const everything = { neededTo: 'comment, set statuses and merge', need: 'always' } as const;
  // An OAuth token is not found here.
  const token = await unless([400, 404], api.get('personal_access_tokens/self'));
  if (token && !Token.parse(token).scopes.includes('api')) return [{ right: 'the scope "api"', ...everything }];

  const root = `projects/${encodeURIComponent(project)}`;
  const { id } = User.parse(await api.users.showCurrentUser());
  const member = await unless([404], api.members.show(project, id, { includeInherited: true }));
  const role = member ? Member.parse(member).access_level : 0;
  const stated = Branch.parse(await api.get(`${root}/repository/branches/${encodeURIComponent(branch)}`));
  if (stated.can_push || (role >= DEVELOPER && (!stated.protected || stated.developers_can_merge))) return [];
  if (role < DEVELOPER) return [{ right: stated.protected ? ALLOWED_TO_MERGE : 'the role Developer', ...everything }];

  const rules = Protection.array().parse(
    (await unless([403], api.get(`${root}/protected_branches`, 'per_page=100'))) ?? [],
  );
  const allowed = rules.filter(({ name }) => covers(name, branch)).flatMap((rule) => rule.merge_access_levels);
  for (const { user_id: user, group_id: group, access_level: least } of allowed) {
    const isOurs = group
      ? await unless([403, 404], api.get(`groups/${group}/members/all/${id}`))
      : user
        ? user === id
        : least && role >= least;
    if (isOurs) return [];
  }
  return [{ right: ALLOWED_TO_MERGE, neededTo: `set statuses on ${branch}, and merge`, need: 'always' }];
}

function covers(wildcard: string, branch: string): boolean {
  const parts = wildcard.split('*').map((part) => part.replace(/\W/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}$`).test(branch);
}
