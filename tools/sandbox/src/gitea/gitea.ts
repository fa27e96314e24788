import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { successfulBody, toApiResponse, type ApiResponse } from '../api-response.ts';
import { inServerHome } from '../server-home.ts';
import { startGiteaServer } from './server.ts';

export interface GiteaUser {
  readonly name: string;
  readonly token: string;
  readonly password: string;
}

export interface GiteaRepository {
  /** The HTTP clone URL, without credentials. */
  readonly url: string;
  readonly owner: string;
  readonly name: string;
}

interface RepositoryOptions {
  /** Reading it takes a token. This is the default. */
  readonly private?: boolean;
  /** No push is checked against rights or protected branches, which halves its cost. */
  readonly unguarded?: boolean;
}

export interface SandboxGitea {
  readonly url: string;
  /** The administrator's name, password and token. */
  readonly user: string;
  readonly password: string;
  readonly token: string;
  /** `path` is below /api/v1, such as `/user`. Acts as the administrator unless given another token. */
  api(method: string, path: string, body?: unknown, token?: string): Promise<ApiResponse>;
  createUser(name: string): Promise<GiteaUser>;
  /** An empty repository of the administrator's. */
  createRepository(name: string, options?: RepositoryOptions): Promise<GiteaRepository>;
  stop(): Promise<void>;
}

export function startGitea(): Promise<SandboxGitea> {
  return inServerHome('gitea', async (home) => {
    const admin = { name: 'platform', password: randomUUID() };
    const url = await startGiteaServer(home, admin);

    const send = async (method: string, path: string, body: unknown, authorization: string): Promise<ApiResponse> => {
      const response = await fetch(`${url}/api/v1${path}`, {
        method,
        headers: { authorization, 'content-type': 'application/json' },
        body: JSON.stringify(body),
      });
      return toApiResponse(response.status, response.headers.get('content-type'), await response.text());
    };
    const createToken = async (name: string, password: string): Promise<string> => {
      const login = `Basic ${btoa(`${name}:${password}`)}`;
      const response = await send('POST', `/users/${name}/tokens`, { name: 'sandbox', scopes: ['all'] }, login);
      return (successfulBody(response, `creating a token for ${name}`) as { sha1: string }).sha1;
    };
    const adminToken = await createToken(admin.name, admin.password);
    const api: SandboxGitea['api'] = (method, path, body, token = adminToken) =>
      send(method, path, body, `token ${token}`);

    return {
      url,
      user: admin.name,
      password: admin.password,
      token: adminToken,
      api,
      async createUser(name) {
        const password = randomUUID();
        const account = { username: name, password, email: `${name}@example.com`, must_change_password: false };
        successfulBody(await api('POST', '/admin/users', account), `creating user ${name}`);
        return { name, password, token: await createToken(name, password) };
      },
      async createRepository(name, options) {
        const response = await api('POST', '/user/repos', { name, private: options?.private ?? true });
        successfulBody(response, `creating repository ${name}`);
        // Each hook starts Gitea. `update` does so for each ref, only to refuse pushes to refs/pull.
        const hooks = join(home.dir, 'data/gitea-repositories', admin.name, `${name.toLowerCase()}.git`, 'hooks');
        for (const hook of options?.unguarded ? ['update', 'pre-receive'] : ['update']) await rm(join(hooks, hook));
        return { url: `${url}/${admin.name}/${name}.git`, owner: admin.name, name };
      },
      stop: home.stop,
    };
  });
}
