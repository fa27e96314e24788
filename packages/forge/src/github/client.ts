import { createAppAuth } from '@octokit/auth-app';
import { Octokit } from '@octokit/rest';
import * as z from 'zod';
import type { ForgeConnection } from '../connection.ts';
import { ForgeError } from '../forge-error.ts';
import { Account, App, Installation, Viewer } from './schema.ts';

export type Repo = Record<'owner' | 'repo', string>;

export interface GitHubClient {
  api: Octokit;
  /** The name on what we write. */
  login: string;
  token(): Promise<string>;
}

const Refusal = z.object({ status: z.number(), message: z.string(), response: z.object({}) });
const GraphqlRefusal = z.object({ errors: z.array(z.object({ message: z.string() })).min(1) });
/** The newest that every supported Enterprise Server has. Nothing is read that 2026-03-10 drops. */
const API_VERSION = '2022-11-28';
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

export function statusOf(error: unknown): number | undefined {
  return Refusal.safeParse(error).data?.status;
}

/** GraphQL refuses with status 200. */
export function graphqlRefusalOf(error: unknown): string | undefined {
  return GraphqlRefusal.safeParse(error)
    .data?.errors.map(({ message }) => message)
    .join('; ');
}

/** Octokit's errors hold the whole request, so only their message is kept. */
export function explain(activity: string, error: unknown): unknown {
  if (error instanceof z.ZodError) return new ForgeError(200, `${activity}: ${z.prettifyError(error)}`);
  const said = graphqlRefusalOf(error);
  if (said !== undefined) return new ForgeError(200, `${activity}: ${said}`);
  const refusal = Refusal.safeParse(error).data;
  if (refusal) return new ForgeError(refusal.status, `${activity}: ${refusal.message}`);
  // Octokit wraps what fetch throws.
  return error instanceof Error && error.name === 'HttpError' ? error.cause : error;
}

export async function signIn(connection: ForgeConnection, repository: Repo): Promise<GitHubClient> {
  const { credentials, apiUrl } = connection;
  const fetch = (url: string, init: RequestInit): Promise<Response> => {
    const headers = new Headers(init.headers);
    headers.set('x-github-api-version', API_VERSION);
    return connection.fetch(url, { ...init, headers });
  };
  const options = { baseUrl: apiUrl, userAgent: 'tenantry', request: { fetch }, log: SILENT };
  if ('token' in credentials) {
    const api = new Octokit({ ...options, auth: credentials.token });
    return { api, login: await findLogin(api), token: () => Promise.resolve(credentials.token) };
  }

  const auth = { appId: credentials.appId, privateKey: credentials.privateKey };
  const { apps } = new Octokit({ ...options, authStrategy: createAppAuth, auth });
  const { slug } = App.parse((await apps.getAuthenticated()).data);
  const installationId = Installation.parse((await apps.getRepoInstallation(repository)).data).id;
  const api = new Octokit({ ...options, authStrategy: createAppAuth, auth: { ...auth, installationId } });
  return {
    api,
    login: `${slug}[bot]`,
    token: async () => z.object({ token: z.string() }).parse(await api.auth({ type: 'installation' })).token,
  };
}

async function findLogin(api: Octokit): Promise<string> {
  try {
    return Account.parse((await api.users.getAuthenticated()).data).login;
  } catch (error) {
    if (statusOf(error) !== 403) throw error;
    // An installation's token, such as that of Actions, is no user. GraphQL still names its bot.
    const { login } = Viewer.parse(await api.graphql('query { viewer { login } }')).viewer;
    return login.endsWith('[bot]') ? login : `${login}[bot]`;
  }
}
