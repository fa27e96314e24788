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

/** The real routes over a leader's memory that a test fills in. Its cluster holds `objects`, by name. */
export async function startDashboard(access: AccessOptions = {}, revoked = new Set<string>()) {
  const [records, notes, objects] = [new Map(), new Map(), new Map()];
  const get = vi.fn(async ({ name }) => objects.get(name));
  const apis = { lookupAnyVersion: (resource: object) => ({ status: 'served', resource }) };
  const view = {
    cluster: { client: { get }, discovery: { current: async () => apis } },
    records: { get: (id: string) => records.get(id), values: () => [...records.values()] },
    suspensions: [],
  };
  const board = new PullBoard();
  const reconciler = { view, notes, isIntact: ({ name }) => name.startsWith('intact') };
  const repo = 'https://bot:url-password@git.example/ops/platform.git';
  const overview = new Overview({ instance: 'prod', branch: 'main', repo, reconciler, board });
  const repository = {
    summaryOf: async (commit: string) =>
      commit === COMMIT ? { subject: 'Start', author: 'Author', committedAt: new Date(0) } : undefined,
  };
  const forge = { commitUrl: (commit) => `forge/${commit[0]}`, fileUrl: (_, file, line) => `forge/${file}#${line}` };

  const standing = { problems: [] as string[], remark: undefined as string | undefined };
  const log = { warn: vi.fn(), error: vi.fn() };
  const term = new AbortController();
  const dashboard = new Dashboard({ listen: { host: '127.0.0.1' }, ...access });
  const signedOut = { has: (id: string) => revoked.has(id), revoke: async (id: string) => void revoked.add(id) };
  dashboard.start(
    { log, secrets: ['seal-key'] },
    {
      all: [{ name: 'prod', troubles: () => standing.problems, remark: () => standing.remark, signedOut }],
      faults: [],
    },
  );
  dashboard.show(overview, { repository, forge }, term.signal);
  const server = fastify({ forceCloseConnections: true });
  await server.register(dashboard.route);
  onTestFinished(() => {
    term.abort();
    return server.close();
  });

  const ask = (path: string, request: object = {}) => server.inject({ url: `/${path}`, ...request });
  const json = async (path: string) => (await ask(path)).json();
  return { server, ask, json, records, notes, objects, get, board, overview, standing, log, term };
}
