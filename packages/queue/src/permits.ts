import { randomUUID } from 'node:crypto';
import type { Broker } from './broker.ts';
import { type Inbox, openInbox, sendToInbox } from './inbox.ts';
import type { Permit, PermitRequest, Reply } from './messages.ts';

/**
 * A worker's way to ask a job's caller whether to run it. Only the caller knows that a job has run elsewhere, or is no
 * longer wanted: a mark in Redis could be removed by whoever puts the copy there.
 */
export class Permits {
  readonly #waiting = new Map<string, (permit: Permit) => void>();
  #inbox: Inbox | undefined;

  constructor(private readonly broker: Broker) {}

  /** No answer is a no. A caller that still wants the job finds it lost, and sends it again. */
  async ask(jobId: string, caller: string, { running = false } = {}): Promise<Permit> {
    this.#inbox ??= openInbox(this.broker, (nonce, { outcome }) =>
      this.#waiting.get(nonce)?.(outcome === 'granted' || outcome === 'withdrawn' ? outcome : 'expired'),
    );
    const permitRequest: PermitRequest = { outcome: 'asking', running, nonce: randomUUID(), replyTo: this.#inbox.key };
    const answer = new Promise<Permit>((resolve) => this.#waiting.set(permitRequest.nonce, resolve));
    const timer = setTimeout(() => this.#waiting.get(permitRequest.nonce)?.('expired'), this.broker.timing.lockMs);
    try {
      return (await send(this.broker, caller, jobId, permitRequest)) ? await answer : 'expired';
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(permitRequest.nonce);
    }
  }

  close(): void {
    this.#inbox?.close();
  }
}

/** The caller's side. The answer is sealed for this one question, so a copy of it permits nothing. */
export function answerPermitRequest(broker: Broker, { nonce, replyTo }: PermitRequest, outcome: Permit): void {
  void send(broker, replyTo, nonce, { outcome });
}

/** False while Redis is away. */
function send(broker: Broker, inbox: string, id: string, reply: Reply | PermitRequest): Promise<boolean> {
  return sendToInbox(broker, broker.redis, { inbox, id }, reply).then(
    () => true,
    () => false,
  );
}
