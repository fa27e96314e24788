import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration, redact } from '@tenantry/model';
import { awaitBroker, startPrivateRedis } from '@tenantry/queue';
import type { FastifyPluginCallback } from 'fastify';
import { collectDefaultMetrics, Gauge } from 'prom-client';
import type { Problems, Role, ServiceContext } from './context.ts';
import { startHttpServer } from './http.ts';
import { Metrics } from './metrics.ts';
import { attemptStop, type StopStep } from './stop-step.ts';

export interface ServiceOptions extends Pick<ServiceContext, 'network' | 'log' | 'env' | 'dataDir' | 'secrets'> {
  version: string;
  /** Without it, a private one is started. */
  redis: string | undefined;
  sealKey: string;
  listen: { host: string; port: number } | undefined;
  routes: readonly FastifyPluginCallback[];
  /** What `/readyz` says in place of "ok". */
  remark?: () => string | undefined;
  /** Started in this order, and stopped in reverse. */
  roles: readonly Role[];
  /** Asks the service to stop. */
  signal: AbortSignal;
  shutdownTimeoutMs: number;
}

/** Runs until `signal` aborts. It rejects only for what goes wrong at start-up. */
export async function runService(options: ServiceOptions): Promise<void> {
  const { log, signal, shutdownTimeoutMs } = options;
  const stopRequested = signal.aborted ? Promise.resolve() : once(signal, 'abort');
  const undo: StopStep[] = [];
  const starting = start(options, undo);

  async function stop(): Promise<true> {
    await starting.catch(() => undefined);
    for (const step of undo.reverse()) await attemptStop(step, log);
    return true;
  }

  try {
    await Promise.race([starting, stopRequested]);
    await stopRequested;
    log.info('stopping');
  } finally {
    const finished = await Promise.race([stop(), sleep(shutdownTimeoutMs, false, { ref: false })]);
    if (!finished) log.warn({ after: formatDuration(shutdownTimeoutMs) }, 'left unfinished work for the next start');
  }
  log.info('stopped');
}

async function start(options: ServiceOptions, undo: StopStep[]): Promise<void> {
  const { network, log, env, dataDir, listen, routes, sealKey, secrets, signal } = options;
  const metrics = createProcessMetrics(options.version, problems);
  const running: Problems[] = [];

  function problems(): string[] {
    if (signal.aborted) return ['stopping'];
    if (running.length < options.roles.length) return ['starting'];
    return running.flatMap((problemsOf) => problemsOf()).map((problem) => redact(problem, secrets));
  }

  if (listen) {
    const remark = (): string => redact(options.remark?.() ?? 'ok', secrets);
    const server = await startHttpServer({ ...listen, metrics, routes, problems, remark });
    undo.push(() => server.close());
    log.info({ url: server.url }, 'listening');
  }

  let url = options.redis;
  let password: string | undefined;
  if (url === undefined) {
    const redis = await startPrivateRedis(dataDir, env);
    undo.push(() => redis.stop());
    ({ url, password } = redis);
  }
  const broker = await awaitBroker(
    {
      url,
      password,
      sealKey,
      ca: network.ca,
      onWarning: (message) => log.warn(message),
    },
    signal,
  );
  undo.push(() => broker.close());

  for (const startRole of options.roles) {
    signal.throwIfAborted();
    running.push(
      await startRole({ broker, network, log, metrics, env, dataDir, secrets, onStop: (step) => undo.push(step) }),
    );
  }
}

/** What every process serves, whatever its roles. */
function createProcessMetrics(version: string, problems: Problems): Metrics {
  const registry = new Metrics();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  new Gauge({
    name: 'tenantry_build_info',
    help: "Always 1. The label is Tenantry's version.",
    labelNames: ['version'],
    registers,
  }).set({ version }, 1);
  new Gauge({
    name: 'tenantry_ready',
    help: '1 while /readyz answers 200.',
    registers,
    collect() {
      this.set(Number(problems().length === 0));
    },
  });
  return registry;
}
