import { Readable } from 'node:stream';
import {
  API_PATHS,
  type ApiError,
  type Instances,
  type PullInstances,
  type PullKey,
  type Session,
} from '@tenantry/api';
import { digestOf } from '@tenantry/model';
import type { FastifyError, FastifyPluginCallback, FastifyReply, FastifyRequest } from 'fastify';
import * as z from 'zod';
import type { Answers } from './answers.ts';
import type { Gate, SignedOut, Visitor } from './gate.ts';
import { Refusal } from './refusal.ts';
import { SIGNED_OUT } from './token.ts';

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'none'; frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};
const LARGEST_SIGN_IN_BYTES = 4096;

const SignIn = z.object({ token: z.string() });
const InstanceQuery = z.object({ instance: z.string().optional() });
const UnitQuery = z.object({ id: z.string().min(1) });
const PodsQuery = UnitQuery.extend({ kind: z.string(), namespace: z.string(), name: z.string() });
const PullQuery = z.object({ repository: z.string().min(1).optional() });
const PullParams = z.object({ number: z.string().regex(/^[1-9]\d{0,14}$/) });

/** Each is told who asks. */
export interface ApiOptions {
  gate: Gate;
  signedOut: SignedOut;
  session: (visitor: Visitor) => Session;
  instances: (visitor: Visitor) => Promise<Instances>;
  pullInstances: (visitor: Visitor, key: PullKey) => PullInstances;
  /** Throws a Refusal unless this process leads the instance. */
  answers: (visitor: Visitor, instance: string | undefined) => Pick<Answers, 'fleet' | 'unit' | 'pods' | 'pull'>;
  events: (visitor: Visitor, instance: string | undefined) => Readable;
  onError: (error: unknown) => void;
}

export function apiRoutes(options: ApiOptions): FastifyPluginCallback {
  const { gate, signedOut, session, instances, pullInstances, events, onError } = options;
  const visitorOf = (request: FastifyRequest): Visitor => gate.admit(request, signedOut);
  const answersTo = (request: FastifyRequest): ReturnType<ApiOptions['answers']> =>
    options.answers(visitorOf(request), instanceIn(request.query));
  const guarded: FastifyPluginCallback = (server, _options, done) => {
    server.addHook('onRequest', (request, _reply, next) => {
      visitorOf(request);
      next();
    });
    server.get(`/${API_PATHS.session}`, (request) => session(visitorOf(request)));
    server.get(`/${API_PATHS.instances}`, async (request, reply) =>
      sendTagged(request, reply, await instances(visitorOf(request))),
    );
    server.get(`/${API_PATHS.fleet}`, async (request, reply) => {
      const { tag, json } = await answersTo(request).fleet();
      return sendUnlessKnown(request, reply, tag, () => json);
    });
    server.get(`/${API_PATHS.unit}`, (request) => {
      const { id } = parsed(UnitQuery, request.query, 'name one unit, as in ?id=tenant/payments');
      return answersTo(request).unit(id);
    });
    server.get(`/${API_PATHS.pods}`, (request) =>
      answersTo(request).pods(
        parsed(PodsQuery, request.query, "give the unit's id, and the workload's kind, namespace and name"),
      ),
    );
    server.get(`/${API_PATHS.pulls}/:number`, (request, reply) => {
      const { tag, json } = answersTo(request).pull(pullIn(request));
      return sendUnlessKnown(request, reply, tag, () => Readable.from(json, { objectMode: false }));
    });
    server.get(`/${API_PATHS.pulls}/:number/instances`, (request, reply) =>
      sendTagged(request, reply, pullInstances(visitorOf(request), pullIn(request))),
    );
    server.get(`/${API_PATHS.events}`, { exposeHeadRoute: false }, (request, reply) => {
      const stream = events(visitorOf(request), instanceIn(request.query));
      // nginx would otherwise hold the events back.
      return reply.type('text/event-stream').header('x-accel-buffering', 'no').send(stream);
    });
    server.all('/api/*', () => {
      throw new Refusal('not-found', 'there is no such route; the API is read-only, and lies under api/v1');
    });
    done();
  };

  return (server, _options, done) => {
    server.addHook('onRequest', (_request, reply, next) => {
      void reply.headers(HEADERS);
      next();
    });
    server.setErrorHandler<FastifyError | Refusal>((thrown, _request, reply) => {
      const { status, error, message } = refusalFor(thrown);
      if (error === 'internal') onError(thrown);
      if (error === 'sign-in') void reply.header('www-authenticate', 'Bearer');
      return reply.code(status).send({ error, message } satisfies ApiError);
    });
    server.post(`/${API_PATHS.session}`, { bodyLimit: LARGEST_SIGN_IN_BYTES }, ({ body, headers }, reply) => {
      const { token } = parsed(SignIn, body, 'send {"token": "..."} as application/json');
      return reply.header('set-cookie', gate.signIn(token, headers)).code(204).send();
    });
    server.delete(`/${API_PATHS.session}`, async ({ headers }, reply) => {
      void reply.header('set-cookie', SIGNED_OUT);
      await gate.signOut(headers, signedOut);
      return reply.code(204).send();
    });
    void server.register(guarded);
    done();
  };
}

function instanceIn(query: unknown): string | undefined {
  return parsed(InstanceQuery, query, 'name one instance, as in ?instance=prod').instance;
}

function pullIn({ params, query }: FastifyRequest): PullKey {
  const { number } = parsed(PullParams, params, 'name a pull request by its number');
  return { number: Number(number), ...parsed(PullQuery, query, 'name one repository') };
}

function parsed<Value>(schema: z.ZodType<Value>, given: unknown, advice: string): Value {
  const { success, data } = schema.safeParse(given);
  if (!success) throw new Refusal('bad-request', advice);
  return data;
}

/** No other error's message is sent: a parser's can quote the body, which holds a token. */
function refusalFor(thrown: FastifyError | Refusal): Refusal {
  if (thrown instanceof Refusal) return thrown;
  return (thrown.statusCode ?? 500) < 500
    ? new Refusal('bad-request', 'the body must be a short piece of JSON')
    : new Refusal('internal', "the answer could not be made; the watcher's log says why");
}

function sendTagged(request: FastifyRequest, reply: FastifyReply, answer: object): FastifyReply {
  const json = JSON.stringify(answer);
  return sendUnlessKnown(request, reply, digestOf(json), () => json);
}

/** The tag is weak, as a proxy that compresses makes it anyway. */
function sendUnlessKnown(
  { headers }: FastifyRequest,
  reply: FastifyReply,
  tag: string,
  body: () => string | Readable,
): FastifyReply {
  void reply.header('etag', `W/"${tag}"`);
  if (headers['if-none-match']?.includes(tag)) return reply.code(304).send();
  return reply.type('application/json; charset=utf-8').send(body());
}
