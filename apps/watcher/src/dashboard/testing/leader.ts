import { blankRecord } from '@tenantry/apply';
import { PullBoard } from '@tenantry/pulls';
import { fastify } from 'fastify';
import { onTestFinished, vi } from 'vitest';
import { Dashboard } from '../dashboard.ts';
import type { AccessOptions } from '../gate.ts';
import { Overview } from '../overview.ts';

export const COMMIT = 'a'.repeat(40);

export function treeOf(files: Record<string, string>, revision = COMMIT) {
  return {
    revision,
    files: new Map(Object.keys(files).map((file) => [file, { oid: file, type: 'file' }])),
    read: async (file: string) => Buffer.from(files[file]),
  };
}

export function recordOf(id: string, status: object = {}) {
  return { ...blankRecord('prod', id), revision: COMMIT, outcome: { state: 'Ready', message: '' }, ...status };
}

export function rolloutRecordOf(waves: string[][], more: object = {}) {
  const members = waves.flatMap((ids, wave) => ids.map((id) => ({ id, wave })));
  return { commits: [COMMIT], members, begunAt: [0], state: 'Progressing', message: 'applying', ...more };
}

/** A leader's memory, which a test fills in. Its cluster holds `objects`, by name. */
function leaderOf(instance: string) {
  const [records, notes, objects] = [new Map(), new Map(), new Map()];
  const get = vi.fn(async ({ name }) => objects.get(name));
  const apis = { lookupAnyVersion: (resource: object) => ({ status: 'served', resource }) };
  const view = {
    cluster: { client: { get, transport: {} }, discovery: { current: async () => apis } },
    records: { get: (id: string) => records.get(id), values: () => [...records.values()] },
    suspensions: [],
    rollouts: [],
  };
  const board = new PullBoard();
  const reconciler = { view, notes, isIntact: ({ name }) => name.startsWith('intact') };
  const teams = { open: () => [], find: () => undefined, forgeOf: () => undefined };
  const repo = 'https://bot:url-password@git.example/ops/platform.git';
  const overview = new Overview({ instance, branch: 'main', repo, reconciler, board, teams });
  return { records, notes, objects, get, board, overview };
}

/** The real routes over the instance `prod`, and those that a test adds. */
export async function startDashboard(access: AccessOptions = {}, revoked = new Set<string>()) {
  const repository = {
    summaryOf: async (commit: string) =>
      commit === COMMIT ? { subject: 'Start', author: 'Author', committedAt: new Date(0) } : undefined,
  };
  const forge = { commitUrl: (commit) => `forge/${commit[0]}`, fileUrl: (_, file, line) => `forge/${file}#${line}` };

  const log = { warn: vi.fn(), error: vi.fn() };
  const term = new AbortController();
  const dashboard = new Dashboard({ listen: { host: '127.0.0.1' }, ...access });
  const signedOut = { has: (id: string) => revoked.has(id), revoke: async (id: string) => void revoked.add(id) };
  const all: object[] = [];
  dashboard.start({ log, secrets: ['seal-key'] }, { all, faults: [] });
  function add(name: string, { reachable = true } = {}) {
    const standing = { problems: [] as string[], remark: undefined as string | undefined };
    all.push({ name, reachable, troubles: () => standing.problems, remark: () => standing.remark, signedOut });
    const leader = leaderOf(name);
    if (reachable) dashboard.show(leader.overview, { repository, forge }, AbortSignal.any([term.signal]));
    return { ...leader, standing };
  }
  const prod = add('prod');
  const server = fastify({ forceCloseConnections: true });
  server.get('/metrics', () => 'of all units');
  for (const route of dashboard.routes) await server.register(route);
  onTestFinished(() => {
    term.abort();
    return server.close();
  });

  const ask = (path: string, request: object = {}) => server.inject({ url: `/${path}`, ...request });
  const json = async (path: string) => (await ask(path)).json();
  return { server, ask, json, ...prod, add, log, term };
}
