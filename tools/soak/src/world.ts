import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import {
  createWorkingCopy,
  type Sandbox,
  type SandboxCluster,
  startCluster,
  startSandbox,
  type WorkingCopy,
} from '@tenantry/sandbox';
import { pathWithTools } from '@tenantry/toolchain';
import { firstPlatform } from './edits.ts';
import { History, type RepositoryApi } from './history.ts';
import { Member, type Role } from './member.ts';
import { type Objects, unitsOf } from './model.ts';
import { type GiteaRelay, startGiteaRelay } from './relay.ts';
import { TeamRepository } from './team.ts';

/** The real servers, the platform's repository and a team's, and the bundled service as one watcher and two workers. */
export interface World extends Sandbox {
  /** With a second cluster, the service runs with `--all`. No fault strikes that one's API server. */
  edge: SandboxCluster | undefined;
  api: RepositoryApi;
  history: History;
  team: TeamRepository;
  /** A clone to read the status branch in. */
  reader: WorkingCopy;
  relay: GiteaRelay;
  members: Set<Member>;
  addMember(role: Role): Promise<Member>;
}

/** The sandbox's processes and directories end with this process, so a failure here leaves nothing behind. */
export async function createWorld(baits: readonly string[], hasEdge: boolean): Promise<World> {
  const [sandbox, edge] = await Promise.all([
    startSandbox(),
    hasEdge ? startCluster({ controllers: false }) : undefined,
  ]);
  const { cluster, gitea, redis } = sandbox;
  const { url, owner, name } = await gitea.createRepository('platform');
  async function api<Body>(method: string, path: string, body?: unknown, repository = name): Promise<Body> {
    const response = await gitea.api(method, `/repos/${owner}/${repository}${path}`, body);
    assert(response.status < 300, `${method} ${path}: HTTP ${response.status}: ${response.text}`);
    return response.body as Body;
  }
  const access = { remote: url, token: gitea.token };
  const [clone, reader] = await Promise.all([createWorkingCopy(access), createWorkingCopy(access)]);
  const relay = await startGiteaRelay(gitea.url);
  const shop = await gitea.createRepository('shop');
  const teamClone = await createWorkingCopy({ ...access, remote: shop.url });
  const history = new History(clone, api, firstPlatform(baits, shop.url.replace(gitea.url, relay.origin), hasEdge));
  const team = new TeamRepository(teamClone, history.dropped);
  await Promise.all([history.commit('Describe the platform', () => ({})), team.commit()]);

  const bot = await gitea.createUser('tenantry');
  for (const each of [name, shop.name]) await api('PUT', `/collaborators/${bot.name}`, { permission: 'write' }, each);
  const env = {
    PATH: pathWithTools(),
    TENANTRY_REPO: url.replace(gitea.url, relay.origin),
    TENANTRY_FORGE: 'gitea',
    TENANTRY_FORGE_TOKEN: bot.token,
    TENANTRY_REDIS: redis.url,
    TENANTRY_SEAL_KEY: randomUUID(),
    TENANTRY_POLL: '1s',
    // The sweep for drift must not cover up for a recovery that fails.
    TENANTRY_RESYNC: '24h',
    TENANTRY_LEASE: '6s',
    TENANTRY_LOG_LEVEL: 'debug',
  };
  const members = new Set<Member>();
  async function addMember(role: Role): Promise<Member> {
    const member = await Member.start(role, cluster, edge, env);
    members.add(member);
    return member;
  }
  for (const role of ['watcher', 'worker', 'worker'] as const) await addMember(role);

  async function stop(): Promise<void> {
    await Promise.all(Array.from(members, (member) => member.stop('SIGKILL')));
    relay.halt();
    await Promise.all([sandbox.stop(), edge?.stop(), clone.remove(), reader.remove(), teamClone.remove()]);
  }
  return { ...sandbox, edge, api, history, team, reader, relay, members, addMember, stop };
}

/** What the tips of both repositories say. */
export function wantedUnits({ history, team }: World): Record<string, Objects> {
  return { ...unitsOf(history.platform), ...team.units };
}

export function membersIn({ members }: World, role: Role): Member[] {
  return [...members].filter((member) => member.role === role);
}

/** The only one, between rounds and for a fault that has the watcher to itself. */
export function watcherOf(world: World): Member {
  const [watcher] = membersIn(world, 'watcher');
  assert(watcher, 'there is no watcher');
  return watcher;
}
