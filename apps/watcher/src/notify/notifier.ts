import { type Page, pageUrl } from '@tenantry/api';
import {
  backoffMs,
  commitOfRollout,
  formatDuration,
  isTroubled,
  messageOf,
  redactor,
  type Result,
  type Rollout,
  type UnitResult,
} from '@tenantry/model';
import { chatMessage, type ChatOptions } from '@tenantry/report';
import { pause, type Problems, type ServiceContext } from '@tenantry/service';
import { Counter } from 'prom-client';
import { FIRST_SYNC_UNFINISHED } from '../reporter.ts';
import { type Condition, Ledger } from './ledger.ts';
import { post } from './post.ts';

const TIMING = {
  tickMs: 1000,
  unitSettleMs: 10_000,
  /** Longer than a change of leader or a restart of Redis takes. */
  syncSettleMs: 30_000,
  flapMs: 30 * 60_000,
  /** The least time between two messages. */
  gapMs: 60_000,
  requestMs: 10_000,
  firstRetryMs: 2000,
};
const LONGEST_RETRY_MS = 5 * 60_000;
const MOST_TRIES = 12;
const OUTCOMES = ['sent', 'retried', 'dropped'] as const;
const SYNC = 'sync';

type UnitTrouble = Pick<UnitResult, 'id' | 'state' | 'message' | 'revision'>;

type Halt = Pick<Rollout, 'commits' | 'state' | 'message'>;

export interface NotifierOptions {
  /** Without it, nothing is sent. */
  notifyUrl?: URL | undefined;
  publicUrl?: string | undefined;
  /** Links then name the instance. */
  all?: boolean | undefined;
}

/** What the watcher as a whole says of itself. */
export interface Readiness {
  problems: Problems;
  isStandby: () => boolean;
}

/**
 * Tells a chat what has begun or ceased to fail. Nobody waits for it. It outlasts a term, since a leader that loses the
 * cluster loses the Lease too, and that is when it has most to say.
 */
export class Notifier {
  readonly #units: Ledger<UnitTrouble>;
  /** By commit, why its rollout has halted. */
  readonly #halts: Ledger<string>;
  readonly #sync: Ledger<string[]>;
  readonly #chat: ChatOptions;
  readonly #outcomes: Counter;
  readonly #stopping = new AbortController();
  #running: Promise<void> | undefined;
  #instance = '';
  #revision: string | undefined;
  /** It leads, or was the last to try. Standbys keep quiet, or each would tell of the same outage. */
  #answerable = false;
  #tries = 0;
  #notBefore = 0;
  /** The receiver has asked for silence until then. */
  #askedToWaitUntil = 0;

  constructor(
    private readonly service: Pick<ServiceContext, 'network' | 'log' | 'metrics' | 'secrets' | 'onStop'>,
    private readonly options: NotifierOptions,
    private readonly timing = TIMING,
  ) {
    const { publicUrl, all } = options;
    this.#units = new Ledger({ settleMs: timing.unitSettleMs, flapMs: timing.flapMs });
    this.#halts = new Ledger({ settleMs: 0, flapMs: timing.flapMs });
    this.#sync = new Ledger({ settleMs: timing.syncSettleMs, flapMs: timing.flapMs });
    const pageOf = (id?: string): Page => {
      const instance = all ? this.#instance : undefined;
      return id ? { name: 'unit', id, instance } : { name: 'fleet', instance };
    };
    this.#chat = {
      hide: redactor(service.secrets),
      pageOf: publicUrl ? (id) => pageUrl(publicUrl, pageOf(id)) : undefined,
    };
    this.#outcomes = new Counter({
      name: 'tenantry_notifications_total',
      help: 'Tries to post a notification, by how they ended.',
      labelNames: ['outcome'],
      registers: [service.metrics],
    });
    for (const outcome of OUTCOMES) this.#outcomes.inc({ outcome }, 0);
    service.onStop(async () => {
      this.#stopping.abort();
      await this.#running;
    });
  }

  start(readiness: Readiness): void {
    if (this.options.notifyUrl) this.#running = this.#run(this.options.notifyUrl, readiness);
  }

  takingTheLead(instance: string): void {
    [this.#instance, this.#answerable] = [instance, true];
  }

  /** The cluster's records before a term's first pass. What fails there already is no news. */
  inherit(units: readonly UnitTrouble[], rollouts: readonly Halt[] = []): void {
    if (!this.options.notifyUrl) return;
    this.#units.inherit(conditionsOf(units));
    this.#halts.inherit(haltsAmong(rollouts));
  }

  synced({ revision, units, rollouts = [] }: Result): void {
    if (!this.options.notifyUrl) return;
    this.#revision = revision;
    this.#units.observe(conditionsOf(units), performance.now());
    this.#halts.observe(haltsAmong(rollouts), performance.now());
  }

  async #run(url: URL, readiness: Readiness): Promise<void> {
    const { signal } = this.#stopping;
    for (;;) {
      await pause(this.timing.tickMs, signal);
      if (signal.aborted) break;
      try {
        this.#lookAt(readiness);
        if (performance.now() >= this.#notBefore) await this.#tell(url, { last: false });
      } catch (error) {
        // Nobody waits for this loop, so its rejection would end the process.
        this.#outcomes.inc({ outcome: 'dropped' });
        this.service.log.error({ error: messageOf(error) }, 'cannot make a notification');
        await pause(this.timing.gapMs, signal);
      }
    }
    // The next leader will take the records as told.
    if (performance.now() >= this.#askedToWaitUntil) await this.#tell(url, { last: true });
  }

  #lookAt({ problems, isStandby }: Readiness): void {
    if (!this.#answerable) return;
    const all = new Set(problems());
    const trouble = [...all].filter((problem) => problem !== FIRST_SYNC_UNFINISHED);
    const condition = trouble.length > 0 ? { trouble } : all.size > 0 ? 'undecided' : 'well';
    this.#sync.observe(new Map([[SYNC, condition]]), performance.now());
    if (condition === 'well' && isStandby()) this.#answerable = false;
  }

  async #tell(url: URL, { last }: { last: boolean }): Promise<void> {
    const units = this.#units.news(last ? Infinity : performance.now());
    const sync = this.#sync.news(performance.now());
    const halts = this.#halts.news(performance.now());
    if (!units.due && !sync.due && !halts.due) {
      this.#tries = 0;
      return;
    }
    const news = {
      instance: this.#instance,
      revision: this.#revision,
      sync: sync.due ? (sync.failed.get(SYNC) ?? ('recovered' as const)) : undefined,
      halted: [...halts.failed].map(([commit, message]) => ({ commit, message })),
      noLongerHalted: halts.recovered,
      failed: [...units.failed.values()],
      recovered: units.recovered,
      failing: this.#units.failing,
    };
    if (!(await this.#deliver(url, chatMessage(news, this.#chat), last))) return;
    this.#units.told(units, performance.now());
    this.#halts.told(halts, performance.now());
    if (sync.due) this.#sync.told(sync, performance.now());
  }

  /** False if it is to be tried again, with what is news by then. */
  async #deliver(url: URL, text: string, last: boolean): Promise<boolean> {
    const { network, log } = this.service;
    const { requestMs, firstRetryMs, gapMs } = this.timing;
    const refusal = await post(network, url, { text, timeoutMs: requestMs });
    const retry = refusal?.waitMs !== undefined && !last && this.#tries + 1 < MOST_TRIES;
    const delay = Math.max(
      refusal?.waitMs ?? 0,
      retry ? backoffMs(this.#tries, firstRetryMs, LONGEST_RETRY_MS, 0.5) : gapMs,
    );
    this.#tries = retry ? this.#tries + 1 : 0;
    this.#notBefore = performance.now() + delay;
    this.#askedToWaitUntil = performance.now() + (refusal?.waitMs ?? 0);

    this.#outcomes.inc({ outcome: retry ? 'retried' : refusal ? 'dropped' : 'sent' });
    if (retry) log.warn({ error: refusal.cause, retryIn: formatDuration(delay) }, 'cannot send a notification');
    else if (refusal) log.error({ error: refusal.cause }, 'dropped a notification');
    else log.info('notification sent');
    return !retry;
  }
}

function conditionsOf(units: readonly UnitTrouble[]): Map<string, Condition<UnitTrouble>> {
  const conditions = new Map<string, Condition<UnitTrouble>>();
  for (const { id, state, message, revision } of units) {
    if (state === 'Progressing') conditions.set(id, 'undecided');
    if (isTroubled({ state })) conditions.set(id, { trouble: { id, state, message, revision } });
  }
  return conditions;
}

function haltsAmong(rollouts: readonly Halt[]): Map<string, Condition<string>> {
  const halted = rollouts.filter(({ state }) => state === 'Halted');
  return new Map(halted.map((rollout) => [commitOfRollout(rollout), { trouble: rollout.message }]));
}
