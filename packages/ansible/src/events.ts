import { describeLocation, parseDuration, type RunSummary, type SourceLocation } from '@tenantry/model';
import { describeFailures, type TaskFailure, tidy } from './messages.ts';
import type { MetricChange, RunResult } from './types.ts';
import type { Masking, VaultEvent } from './vaults.ts';
import type { Workspace } from './workspace.ts';

const MOST_LINES = 200;
const MOST_FAILURES = 20;

/** What python/tenantry_events.py sends. A `path` ends in `:LINE`. */
type Event = { counts: RunSummary['counts'] } & (
  | { type: 'play'; name: string; hosts: string; path: string }
  | { type: 'task'; task: string; path: string }
  | { type: 'no-hosts' | 'end' }
  | ResultEvent
);

interface ResultEvent {
  type: 'result';
  status: 'ok' | 'changed' | 'skipped' | 'ignored' | 'rescued' | 'failed' | 'unreachable';
  task: string;
  host: string;
  path: string;
  message: string;
  /** If there are any, they stand in for the message. */
  failures: TaskFailure[];
  isInclude: boolean;
  requeueAfter: string;
  metrics: MetricChange[];
}

/** Turns the events of a run into its log and result. All text is redacted on its way in. */
export class RunRecord {
  /** Ansible got as far as its closing statistics. */
  ended = false;
  readonly #workspace: Workspace;
  readonly #masking: Masking;
  readonly #onLine: ((line: string) => void) | undefined;
  readonly #metrics: MetricChange[] = [];
  readonly #log: string[] = [];
  readonly #plays: { hosts: string; path: string; matched: boolean }[] = [];
  #failures: RunSummary['failures'] = [];
  #onlyIncludesFailed = true;
  #counts = { ok: 0, changed: 0, skipped: 0, failed: 0, unreachable: 0 };
  #requeueAfterMs: number | undefined;
  #task: { task: string; path: string } | undefined;

  constructor(workspace: Workspace, masking: Masking, onLine?: (line: string) => void) {
    this.#workspace = workspace;
    this.#masking = masking;
    this.#onLine = onLine;
  }

  get hasFailures(): boolean {
    return this.#failures.length > 0;
  }

  read(line: string): void {
    const event = parseEvent(line);
    if (!event) return;
    if (!('counts' in event)) {
      this.#masking.read(event);
      return;
    }
    this.#counts = event.counts;
    const play = this.#plays.at(-1);
    if (event.type === 'result') this.#readResult(event);
    else if (event.type === 'task') this.#task = event;
    else if (event.type === 'end') this.ended = true;
    else if (event.type === 'play') {
      this.#plays.push({ hosts: event.hosts, path: event.path, matched: true });
      this.say(`play: ${event.name}`);
    } else if (play) play.matched = false;
  }

  /** Each part is cut by itself, so that a long name takes nothing from the end of a message. */
  say(...parts: string[]): void {
    const line = parts
      .map((part) => this.#tidy(part))
      .filter(Boolean)
      .join(': ');
    this.#log.push(line);
    if (this.#log.length > MOST_LINES) this.#log.shift();
    this.#onLine?.(line);
  }

  /** Ansible counts an include that it cannot load as failed even when that is rescued. Only its exit code tells. */
  noteCleanExit(): void {
    if (!this.#onlyIncludesFailed) return;
    this.#failures = [];
    this.#counts.failed = 0;
  }

  /** The task that began last. */
  currentTask(): { name: string; source?: SourceLocation } | undefined {
    return this.#task && { name: this.#task.task, source: this.#locate(this.#task.path) };
  }

  /** A play without hosts is always reported, but fails the run only if no other play had any. */
  result(stop?: { message: string; source?: SourceLocation }): RunResult {
    const idle = this.#plays.find(({ matched }) => !matched);
    const nothingRan = idle !== undefined && this.#plays.every(({ matched }) => !matched);
    const reason =
      stop ??
      (idle && {
        message: `No host in the inventory matches "${idle.hosts}", so the play did nothing.`,
        source: this.#locate(idle.path),
      });
    const error =
      reason && this.#tidy(`${reason.source ? `${describeLocation(reason.source)}: ` : ''}${reason.message}`);
    if (error) this.say(`error: ${error}`);
    return {
      succeeded: !stop && !nothingRan && !this.hasFailures,
      counts: this.#counts,
      failures: this.#failures,
      ...(error && { error }),
      ...(this.#requeueAfterMs !== undefined && { requeueAfterMs: this.#requeueAfterMs }),
      ...(this.#metrics.length > 0 && { metrics: this.#metrics }),
      log: this.#log,
    };
  }

  #readResult(event: ResultEvent): void {
    const { status, task, host, path, failures, isInclude, requeueAfter } = event;
    const hasFailed = status === 'failed' || status === 'unreachable';
    const { notice, redact } = this.#masking;
    const said = describeFailures(failures, this.#workspace, redact) || event.message;
    const message = notice === undefined ? said : hasFailed ? notice : '';
    this.say(`${status}: [${host}] ${task}`, message);
    this.#requeueAfterMs = parseDuration(requeueAfter) ?? this.#requeueAfterMs;
    for (const metric of event.metrics)
      this.#metrics.push({ ...metric, name: redact(metric.name), help: this.#tidy(metric.help) });
    if (!hasFailed) return;
    this.#onlyIncludesFailed &&= isInclude;
    if (this.#failures.length === MOST_FAILURES) return;
    const source = this.#locate(path);
    this.#failures.push({
      task: this.#tidy(task),
      host: this.#tidy(host),
      message: this.#tidy(message),
      ...(source && { source }),
    });
  }

  #locate(path: string): SourceLocation | undefined {
    const [, file, line] = /^(.+):(\d+)$/.exec(path) ?? [];
    return file === undefined ? undefined : this.#workspace.locate(file, Number(line));
  }

  #tidy(text: string): string {
    return tidy(text, this.#workspace, this.#masking.redact);
  }
}

/** A run that is killed can leave half a line. */
function parseEvent(line: string): Event | VaultEvent | undefined {
  try {
    return JSON.parse(line) as Event | VaultEvent;
  } catch {
    return undefined;
  }
}
