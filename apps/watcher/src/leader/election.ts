import type { Candidate, HeldLease } from '@tenantry/kube';
import { messageOf } from '@tenantry/model';
import { LoggedBackoff, pause, type Problems, type ServiceContext, whenAborted } from '@tenantry/service';
import { Counter, Gauge } from 'prom-client';
import { Term } from './term.ts';

/** Between two tries for the Lease. */
const LONGEST_GAP_MS = 1000;

export interface ElectionOptions {
  candidate: Pick<Candidate, 'acquire' | 'holder' | 'identity'>;
  leaseMs: number;
  /** Starts the leader's work. */
  lead: (term: Term) => Promise<Problems>;
}

type LeaderState =
  { as: 'standby'; leader: string } | { as: 'leader'; problems: Problems } | { as: 'neither'; why: string };

/** Leads while this process has the Lease, and stands by while another has. */
export class Election {
  readonly #stopping = new AbortController();
  readonly #backoffs: Record<'lease' | 'start', LoggedBackoff>;
  readonly #terms: Counter;
  #state: LeaderState = { as: 'neither', why: 'starting' };

  constructor(
    private readonly service: ServiceContext,
    private readonly options: ElectionOptions,
  ) {
    const { log, metrics } = service;
    const registers = [metrics];
    const errors = new Counter({ name: 'tenantry_leader_errors_total', help: 'Failed tries to lead.', registers });
    this.#terms = new Counter({ name: 'tenantry_leader_terms_total', help: 'Times that it began to lead.', registers });
    const leading: Gauge = new Gauge({
      name: 'tenantry_leader',
      help: '1 while this process leads.',
      registers,
      collect: () => leading.set(Number(this.#state.as === 'leader')),
    });
    this.#backoffs = {
      lease: new LoggedBackoff(
        'ask for the Lease',
        log,
        () => errors.inc(),
        Math.max(LONGEST_GAP_MS, options.leaseMs / 3),
      ),
      start: new LoggedBackoff('start leading', log, () => errors.inc()),
    };
  }

  /** Only the first try rejects: that is a wrong set-up. From then on every failure is retried. */
  async start(): Promise<void> {
    const lease = await this.#acquire();
    const running = this.#run(lease && (await this.#begin(lease)));
    this.service.onStop(async () => {
      this.#stopping.abort();
      await running;
    });
  }

  /** Standing by is no problem: a rolling update stops the old leader only once the new process is ready. */
  problems(): string[] {
    const state = this.#state;
    const own = state.as === 'leader' ? state.problems() : state.as === 'neither' ? [state.why] : [];
    return [...own, ...this.failures()];
  }

  failures(): string[] {
    return Object.values(this.#backoffs).flatMap((backoff) => backoff.problems());
  }

  remark(): string | undefined {
    return this.#state.as === 'standby' ? `standby: ${this.#state.leader} leads` : undefined;
  }

  async #run(first: Term | undefined): Promise<void> {
    const { signal } = this.#stopping;
    for (let term = first; ; term = await this.#tryToLead()) {
      if (term) await this.#serve(term);
      // After a term of our own, a standby can take the Lease during this pause.
      await pause(Math.min(LONGEST_GAP_MS, this.options.leaseMs / 6), signal);
      if (signal.aborted) return;
    }
  }

  async #tryToLead(): Promise<Term | undefined> {
    let backoff = this.#backoffs.lease;
    try {
      const lease = await this.#acquire();
      backoff.succeeded();
      if (this.#stopping.signal.aborted) {
        // The stop came while it was asking. A sync begun now would only keep the next leader waiting.
        await lease?.release();
        return undefined;
      }
      backoff = this.#backoffs.start;
      const term = lease && (await this.#begin(lease));
      backoff.succeeded();
      return term;
    } catch (error) {
      await pause(backoff.failed(error), this.#stopping.signal);
      return undefined;
    }
  }

  async #acquire(): Promise<HeldLease | undefined> {
    const { candidate } = this.options;
    const lease = await candidate.acquire();
    if (lease) return lease;
    const leader = candidate.holder ?? 'another watcher';
    if (this.#state.as !== 'standby' || this.#state.leader !== leader) this.service.log.info({ leader }, 'standing by');
    this.#state = { as: 'standby', leader };
    return undefined;
  }

  async #begin(lease: HeldLease): Promise<Term> {
    const { candidate, lead } = this.options;
    const term = new Term(this.service, lease);
    this.#state = { as: 'neither', why: 'taking the lead' };
    this.service.log.info({ identity: candidate.identity }, 'leading');
    try {
      this.#state = { as: 'leader', problems: await lead(term) };
      term.showMetrics();
      this.#terms.inc();
      return term;
    } catch (error) {
      this.#state = { as: 'neither', why: 'not leading' };
      await term.end();
      // A start that failed because the Lease was lost is no fault of the set-up: it is a term that is over already.
      if (lease.lost.aborted) return term;
      throw error;
    }
  }

  async #serve(term: Term): Promise<void> {
    await whenAborted(AbortSignal.any([this.#stopping.signal, term.revoked]));
    if (term.revoked.aborted) {
      const reason = messageOf(term.revoked.reason);
      this.#state = { as: 'neither', why: `not leading: ${reason}` };
      this.service.log.warn({ reason }, 'no longer leading');
    }
    await term.end();
  }
}
