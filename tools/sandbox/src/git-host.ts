import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { serveGit } from './forges/git-http.ts';
import { createWorkingCopy, type FileChanges, type WorkingCopy } from './git.ts';

export interface HostedRequest {
  /** `owner/name`. */
  repository: string;
  /** `user:password`, if it was sent. */
  login: string | undefined;
}

export interface GitHost {
  /** All so far. A test may empty it. */
  readonly requests: HostedRequest[];
  /** By repository, what answers in git's place. One that never ends the response hangs. */
  readonly faults: Map<string, (response: ServerResponse, request: HostedRequest) => 'pass' | undefined>;
  /** Whatever is committed to it is served at once. */
  create(repository: string, files: FileChanges): Promise<WorkingCopy & { url: string }>;
  stop(): Promise<void>;
}

/** The real `git upload-pack` over HTTP, for many repositories that need no forge. */
export async function startGitHost(): Promise<GitHost> {
  const copies = new Map<string, WorkingCopy>();
  const requests: HostedRequest[] = [];
  const faults: GitHost['faults'] = new Map();
  const server = createServer((request, response) => {
    const [, repository = '', action] = /^\/(.+?)\.git\/(info|git-upload-pack)/.exec(request.url ?? '') ?? [];
    const basic = request.headers.authorization?.replace('Basic ', '');
    const seen = { repository, login: basic && atob(basic) };
    requests.push(seen);
    const fault = faults.get(repository);
    if (fault && fault(response, seen) !== 'pass') return;
    const copy = copies.get(repository);
    const asked = { fork: false, hasSuffix: true, service: 'upload-pack', advertise: action === 'info' } as const;
    if (copy) void serveGit(copy.dir, asked, request, response).finally(() => response.end());
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    requests,
    faults,
    async create(repository, files) {
      const copy = await createWorkingCopy();
      copies.set(repository, copy);
      await copy.commit('Start', files);
      return { ...copy, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${repository}.git` };
    },
    async stop() {
      server.close().closeAllConnections();
      await Promise.all(Array.from(copies.values(), (copy) => copy.remove()));
    },
  };
}
