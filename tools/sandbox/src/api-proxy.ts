import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import { Agent, request as requestUpstream } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';
import type { SandboxCluster } from './cluster/cluster.ts';
import { createTempDirectory } from './temp-directory.ts';

export interface ProxiedRequest {
  readonly method: string;
  /** Without the query. */
  path: string;
  readonly query: URLSearchParams;
  readonly headers: IncomingHttpHeaders;
}

/** A RegExp is tried on `METHOD /path?query`. */
export type RequestMatch = RegExp | ((request: ProxiedRequest) => boolean);

/**
 * Unless it starts the response or destroys it, the request goes on to the server, with any changes made to it. A header
 * that it sets on the response replaces the server's.
 */
export type Interceptor = (request: ProxiedRequest, response: ServerResponse) => unknown;

export interface ProxyRule {
  readonly hits: number;
  /** Stops matching, and lets held requests go on. */
  remove(): void;
}

export interface RuleOptions {
  /** How many requests the rule takes; by default all. */
  times?: number;
}

export interface FailureOptions extends RuleOptions {
  message?: string;
  reason?: string;
  headers?: Record<string, string>;
}

export interface ApiProxy {
  readonly server: string;
  /** The cluster's `productKubeconfig`, pointed at the proxy. */
  readonly kubeconfig: string;
  /** The requests that have arrived since the last `reset`. */
  requests(match?: RequestMatch): ProxiedRequest[];
  /** Answers with a `Status`, in the server's place. */
  fail(match: RequestMatch, status: number, options?: FailureOptions): ProxyRule;
  /** Keeps requests from the server until the rule is removed. */
  hold(match: RequestMatch, options?: RuleOptions): ProxyRule;
  intercept(match: RequestMatch, interceptor: Interceptor, options?: RuleOptions): ProxyRule;
  /** Cuts every open connection. */
  disconnect(): void;
  /** Removes all rules and forgets the requests. */
  reset(): void;
  stop(): Promise<void>;
}

interface Rule extends ProxyRule {
  hits: number;
  match: RequestMatch;
  times: number;
  interceptor: Interceptor;
}

/** Plain HTTP on loopback, in front of the real API server, to count requests and to make chosen ones go wrong. */
export async function startApiProxy(cluster: SandboxCluster): Promise<ApiProxy> {
  // Given `ca`, the agent would put the whole certificate in the key that it looks up for each request.
  const secureContext = createSecureContext({ ca: await readFile(cluster.caFile) });
  const agent = new Agent({ keepAlive: true, secureContext });
  const rules = new Set<Rule>();
  let seen: ProxiedRequest[] = [];

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = '', query] = (incoming.url ?? '').split('?');
    const { host, ...headers } = incoming.headers;
    const request = { method: incoming.method ?? '', path, query: new URLSearchParams(query), headers };
    seen.push(request);
    for (const rule of [...rules]) {
      if (!rules.has(rule) || rule.hits >= rule.times || !matches(rule.match, request)) continue;
      rule.hits++;
      await rule.interceptor(request, response);
      if (response.headersSent || response.destroyed) return;
    }
    const options = { agent, method: request.method, path: pathWithQuery(request), headers };
    const upstream = requestUpstream(cluster.server, options, (answer) => {
      for (const [name, values = []] of Object.entries(answer.headersDistinct))
        if (!response.hasHeader(name)) response.setHeader(name, values);
      response.writeHead(answer.statusCode ?? 502);
      // A watch may have nothing to say for long. Other answers go out in one write with their headers.
      if (request.query.has('watch')) response.flushHeaders();
      answer.on('error', () => response.destroy()).pipe(response);
    });
    incoming.pipe(upstream).on('error', () => response.destroy());
    response.on('close', () => response.writableFinished || upstream.destroy());
  }

  function addRule(match: RequestMatch, interceptor: Interceptor, times = Infinity, onRemove?: () => void): Rule {
    const remove = (): void => {
      rules.delete(rule);
      onRemove?.();
    };
    const rule: Rule = { match, interceptor, times, hits: 0, remove };
    rules.add(rule);
    return rule;
  }

  const listener = createServer({ keepAliveTimeout: 0 }, (incoming, response) => void handle(incoming, response));
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  const server = `http://127.0.0.1:${(listener.address() as AddressInfo).port}`;
  const directory = await createTempDirectory('api-proxy');
  const kubeconfig = join(directory.path, 'kubeconfig');
  await writeFile(kubeconfig, (await readFile(cluster.productKubeconfig, 'utf8')).replaceAll(cluster.server, server));

  return {
    server,
    kubeconfig,
    requests: (match = () => true) => seen.filter((request) => matches(match, request)),
    fail: (match, status, options = {}) => addRule(match, answerWith(status, options), options.times),
    hold(match, { times } = {}) {
      let release: () => void;
      const released = new Promise<void>((resolve) => (release = resolve));
      return addRule(
        match,
        () => released,
        times,
        () => release(),
      );
    },
    intercept: (match, interceptor, { times } = {}) => addRule(match, interceptor, times),
    disconnect: () => listener.closeAllConnections(),
    reset() {
      for (const rule of rules) rule.remove();
      seen = [];
    },
    async stop() {
      listener.close().closeAllConnections();
      agent.destroy();
      await directory.remove();
    },
  };
}

function answerWith(code: number, { message = 'refused by the proxy', reason, headers }: FailureOptions): Interceptor {
  const status = JSON.stringify({ apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason, message });
  return (_, response) => response.writeHead(code, { 'content-type': 'application/json', ...headers }).end(status);
}

function matches(match: RequestMatch, request: ProxiedRequest): boolean {
  return match instanceof RegExp ? match.test(`${request.method} ${pathWithQuery(request)}`) : match(request);
}

function pathWithQuery({ path, query }: ProxiedRequest): string {
  return query.size > 0 ? `${path}?${query.toString()}` : path;
}
