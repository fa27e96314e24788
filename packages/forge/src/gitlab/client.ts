import { Commits, MergeRequestNotes, MergeRequests, ProjectMembers, Users } from '@gitbeaker/core';
import {
  createRequesterFn,
  type FormattedResponse,
  type RequestOptions,
  type ResponseBodyTypes,
} from '@gitbeaker/requester-utils';
import * as z from 'zod';
import type { ForgeConnection } from '../connection.ts';
import { ForgeError } from '../forge-error.ts';

export interface GitLabClient {
  commits: Commits;
  members: ProjectMembers;
  notes: MergeRequestNotes;
  requests: MergeRequests;
  users: Users;
  /** One page, from a path below the API's root. */
  get(path: string, query?: string): Promise<unknown>;
  graphql(query: string, variables: object): Promise<unknown>;
  /** The forge's clock at its latest answer, in epoch milliseconds. */
  lastAnswerAt(): number;
}

const Failure = z.object({ message: z.unknown().optional(), error: z.unknown().optional() });
const GraphqlAnswer = z.object({
  data: z.unknown().optional(),
  errors: z.array(z.object({ message: z.string() })).optional(),
});

/** GitLab's own words, until `call` adds what we were doing. */
class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function createClient({ apiUrl, fetch }: ForgeConnection, token: string): GitLabClient {
  let lastAnswerAt = 0;

  async function send(
    endpoint: string,
    { prefixUrl = '', searchParams, method, headers, body }: RequestOptions = {},
  ): Promise<FormattedResponse> {
    const url = new URL(endpoint, prefixUrl.replace(/\/*$/, '/'));
    url.search = searchParams ?? '';
    const response = await fetch(url.href, { method, headers, body });
    lastAnswerAt = Date.parse(response.headers.get('date') ?? '') || Date.now();
    const answer: unknown = await response.json().catch(() => undefined);
    if (!response.ok) {
      const failure = Failure.safeParse(answer).data;
      const reason = failure?.message ?? failure?.error ?? `HTTP ${response.status}`;
      throw new Refusal(response.status, typeof reason === 'string' ? reason : JSON.stringify(reason));
    }
    return {
      body: answer as ResponseBodyTypes,
      headers: Object.fromEntries(response.headers),
      status: response.status,
    };
  }

  const options = {
    host: apiUrl.replace(/\/api\/v4\/*$/, ''),
    // GitLab takes every kind of access token as a bearer token.
    oauthToken: token,
    queryTimeout: null,
    rateLimits: {},
    requesterFn: createRequesterFn((_, request) => Promise.resolve(request), send),
  };
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  return {
    commits: new Commits(options),
    members: new ProjectMembers(options),
    notes: new MergeRequestNotes(options),
    requests: new MergeRequests(options),
    users: new Users(options),
    get: async (path, searchParams) => (await send(path, { prefixUrl: apiUrl, searchParams, headers })).body,
    async graphql(query, variables) {
      const request = { prefixUrl: apiUrl, method: 'POST', headers, body: JSON.stringify({ query, variables }) };
      const { data, errors } = GraphqlAnswer.parse((await send('../graphql', request)).body);
      if (errors?.[0]) throw new Refusal(200, errors[0].message);
      return data;
    },
    lastAnswerAt: () => lastAnswerAt,
  };
}

export function hasStatus(error: unknown, ...statuses: number[]): error is Refusal {
  return error instanceof Refusal && statuses.includes(error.status);
}

export async function call<T>(activity: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof z.ZodError) throw new ForgeError(200, `${activity}: ${z.prettifyError(error)}`);
    throw error instanceof Refusal ? new ForgeError(error.status, `${activity}: ${error.message}`) : error;
  }
}
