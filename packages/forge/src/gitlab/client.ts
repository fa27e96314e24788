import { Commits, MergeRequestNotes, MergeRequests, Pipelines, ProjectMembers, Users } from '@gitbeaker/core';
import {
  createRequesterFn,
  type FormattedResponse,
  type RequestOptions,
  type ResponseBodyTypes,
} from '@gitbeaker/requester-utils';
import { z } from 'zod';
import type { ForgeConnection } from '../connection.ts';
import { ForgeError } from '../forge-error.ts';

export interface GitLabClient {
  commits: Commits;
  members: ProjectMembers;
  notes: MergeRequestNotes;
  pipelines: Pipelines;
  requests: MergeRequests;
  users: Users;
}

const Failure = z.object({ message: z.unknown().optional(), error: z.unknown().optional() });

/** GitLab's own words, until `call` adds what we were doing. */
class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function createClient({ apiUrl, fetch }: ForgeConnection, token: string): GitLabClient {
  async function send(
    endpoint: string,
    { prefixUrl = '', searchParams, method, headers, body }: RequestOptions = {},
  ): Promise<FormattedResponse> {
    const url = new URL(endpoint, prefixUrl.replace(/\/*$/, '/'));
    url.search = searchParams ?? '';
    const response = await fetch(url.href, { method, headers, body });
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
  return {
    commits: new Commits(options),
    members: new ProjectMembers(options),
    notes: new MergeRequestNotes(options),
    pipelines: new Pipelines(options),
    requests: new MergeRequests(options),
    users: new Users(options),
  };
}

export function hasStatus(error: unknown, ...statuses: number[]): error is Refusal {
  return error instanceof Refusal && statuses.includes(error.status);
}

export async function unlessMissing<T>(answer: Promise<T>): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

export async function call<T>(activity: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof z.ZodError) throw new ForgeError(200, `${activity}: ${z.prettifyError(error)}`);
    throw error instanceof Refusal ? new ForgeError(error.status, `${activity}: ${error.message}`) : error;
  }
}
