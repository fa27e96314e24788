import { setTimeout as sleep } from 'node:timers/promises';
import { openSource, refuseIfSuspended } from '@tenantry/commands';
import { isRemoteUrl } from '@tenantry/git';
import { isWatch } from '@tenantry/kinds';
import {
  type Diagnostic,
  didYouMean,
  digestOf,
  isError,
  messageOf,
  redact,
  UsageError,
  type WatchUnit,
} from '@tenantry/model';
import type { Snapshot } from '@tenantry/pipeline';
import { colorsFor, formatDiagnostics, oneLine } from '@tenantry/report';
import { Controllers, runEachOnce, type Runner, type RunReport, runWatch, tuningOf } from '@tenantry/watches';
import { ExitCode } from '../exit-code.ts';
import type { ClusterOptions } from '../options.ts';
import { type Scope, withScope } from '../scope.ts';
import { connectAsSource } from './connect.ts';
import { openAnsible, openWorkspace, type SourceOptions } from './workspace.ts';

export type RunWatchOptions = SourceOptions & ClusterOptions & { once?: boolean; confirmTarget?: boolean };

const SHORTEST_RELOAD_MS = 500;
/** A large directory is read less often, so that reading takes at most this share of the time. */
const RELOAD_SHARE = 0.1;

/** Runs one watch in this process. It writes no record. */
export function runWatchHere(id: string, source: string, options: RunWatchOptions): Promise<number> {
  return withScope(async (scope) => {
    const { env } = process;
    const { origin } = openWorkspace(scope, source, options);
    const snapshot = scope.use(await openSource(origin));
    const { unit, diagnostics } = findWatch(snapshot, id);
    showDiagnostics(diagnostics);
    if (!unit && !diagnostics.some(isError)) throw noSuchWatch(snapshot, id);
    if (!unit) return ExitCode.problems;

    const { network } = origin;
    const cluster = await connectAsSource(scope, snapshot, options, network);
    await cluster.discovery.current();
    if (snapshot.catalog.instance) await refuseIfSuspended(cluster, snapshot.catalog.instance.name, id);
    // No run may wait for a slot with a version that has since been edited.
    const slots = unit.definition ? tuningOf(unit.definition.spec, env).concurrency : 1;
    const ansible = openAnsible(scope, network, slots, options.kubeconfig);
    await ansible.version(unit.definition?.content.release);
    const run: Runner = (task, { signal }) => {
      const name = redact([task.object.namespace, task.object.name].filter(Boolean).join('/'), task.secrets);
      return runWatch({ cluster, ansible }, task, { signal, onLine: (line) => say(`${name}: ${line}`) });
    };
    const tools = { cluster, env, run, onRun: showRun };

    if (options.once) {
      const reports = await scope.letStop(runEachOnce(unit, snapshot.tree, { ...tools, signal: scope.signal }));
      const failed = reports.filter(({ outcome }) => outcome.result === 'failed').length;
      say(`${id}: ${reports.length} run, ${failed} failed`);
      return failed > 0 ? ExitCode.problems : ExitCode.fine;
    }

    const controllers: Controllers = new Controllers({
      ...tools,
      onChange() {
        const { state, message } = controllers.unitStatusOf(id) ?? {};
        say(
          `${id}: ${message || (state === 'Ready' ? `watching ${cluster.client.server}; Ctrl-C stops` : 'starting')}`,
        );
      },
      onError: (_, message) => say(`${id}: ${message}`),
    });
    await scope.use(controllers).run(unit, snapshot.tree, unit.definition?.spec.namespaces);
    const canChange = !isRemoteUrl(source) && options.ref === undefined;
    await reloadUntilStopped(scope, id, snapshot, canChange ? () => openSource(origin) : undefined, controllers);
    return ExitCode.fine;
  });
}

async function reloadUntilStopped(
  { signal }: Scope,
  id: string,
  first: Snapshot,
  read: (() => Promise<Snapshot>) | undefined,
  controllers: Controllers,
): Promise<void> {
  const stateOf = ({ unit, diagnostics }: Found): string => digestOf([unit?.digest, diagnostics]);
  let seen = stateOf(findWatch(first, id));
  let readingMs = 0;
  while (await sleep(Math.max(SHORTEST_RELOAD_MS, readingMs / RELOAD_SHARE), true, { signal }).catch(() => false)) {
    if (!read) continue;
    const started = performance.now();
    try {
      const snapshot = await read();
      const found = findWatch(snapshot, id);
      readingMs = performance.now() - started;
      if (stateOf(found) === seen) continue;
      showDiagnostics(found.diagnostics);
      say(`${id}: ${found.unit ? 'reloaded' : 'it is broken or gone, so its last good version goes on'}`);
      if (found.unit) await controllers.run(found.unit, snapshot.tree, found.unit.definition?.spec.namespaces);
      seen = stateOf(found);
    } catch (error) {
      // An editor may be half-way through saving.
      if (seen !== messageOf(error)) say(`${id}: cannot reload: ${messageOf(error)}`);
      seen = messageOf(error);
    }
  }
}

interface Found {
  /** Absent unless it can run. */
  unit?: WatchUnit;
  diagnostics: readonly Diagnostic[];
}

function findWatch({ catalog }: Snapshot, id: string): Found {
  const unit = catalog.units.get(id);
  if (!isWatch(unit)) {
    const unreadable = new Set(catalog.unreadable.map(({ file }) => file));
    return { diagnostics: catalog.diagnostics.filter(({ file }) => unreadable.has(file)) };
  }
  if (!unit.definition || unit.errors.length > 0) return { diagnostics: unit.errors };
  const { content, finalizerContent } = unit.definition;
  const files = new Set([unit.source.file, ...content.files.values(), ...(finalizerContent?.files.values() ?? [])]);
  return { unit, diagnostics: catalog.diagnostics.filter((found) => !isError(found) && files.has(found.file)) };
}

function noSuchWatch({ catalog }: Snapshot, id: string): UsageError {
  const ids = [...catalog.units.values()].filter(isWatch).map((unit) => unit.id);
  const advice = ids.length > 0 ? `; the watches are ${ids.join(', ')}` : '; no watches.yaml has an entry';
  return new UsageError(`there is no unit "${id}"${didYouMean(id, ids) || advice}`);
}

function showDiagnostics(diagnostics: readonly Diagnostic[]): void {
  if (diagnostics.length > 0)
    process.stderr.write(formatDiagnostics(diagnostics, colorsFor(process.stderr, process.env)));
}

function showRun({ object, outcome: { result, message }, milliseconds }: RunReport): void {
  const ending = {
    succeeded: 'succeeded',
    failed: 'failed',
    finalized: 'was finalized',
    gone: 'has nothing to run',
    unchanged: 'has not changed',
    busy: 'is being run by someone else; waiting',
  }[result];
  say(`${object} ${ending} (${(milliseconds / 1000).toFixed(1)}s)${message ? `: ${message}` : ''}`);
}

function say(line: string): void {
  process.stdout.write(`${new Date().toTimeString().slice(0, 8)} ${oneLine(line)}\n`);
}
