import * as z from 'zod';
import { unless } from '../forge-error.ts';
import type { GiteaApi } from './api.ts';
import { userSchema } from './schema.ts';

const WRITING = ['write', 'admin', 'owner'];
const permissionSchema = z.object({ permission: z.string() });
const teamSchema = z.object({
  id: z.number(),
  permission: z.string(),
  units_map: z.record(z.string(), z.string()).nullish(),
});

/** Whether a user may push to the repository at `repo`. False where Gitea will not let us be sure. */
export async function canWrite(api: GiteaApi, repo: string, user: string): Promise<boolean> {
  if (!/^\w[\w.-]*$/.test(user)) return false;

  // Only the repository's administrators may ask outright, and the answer overlooks teams' rights by unit.
  const stated = await unless([403, 404], api.get(`${repo}/collaborators/${user}/permission`, permissionSchema));
  if (stated && WRITING.includes(stated.permission)) return true;

  const assignees = await api.get(`${repo}/assignees`, z.array(userSchema));
  if (!assignees.some(({ login }) => login.toLowerCase() === user.toLowerCase())) return false;

  // Assignees are the writers, but also the members of teams that only read. A user's repository answers 405.
  const teams = (await unless([405], api.get(`${repo}/teams`, z.array(teamSchema)))) ?? [];
  const writing = teams.filter(writesCode);
  if (writing.length === teams.length) return true;
  for (const { id } of writing) {
    if (await unless([403, 404], api.get(`/teams/${id}/members/${user}`, userSchema))) return true;
  }
  return false;
}

function writesCode({ permission, units_map: units }: z.infer<typeof teamSchema>): boolean {
  return permission === 'owner' || permission === 'admin' || WRITING.includes(units?.['repo.code'] ?? '');
}
