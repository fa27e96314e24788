import { messageOf } from '@tenantry/model';
import type { ServiceContext } from '@tenantry/service';

type Step = Parameters<ServiceContext['onStop']>[0];

/** A part of the service that can end before the rest does. What is opened through its context is closed with it. */
export class Scope {
  readonly context: ServiceContext;
  readonly #steps: Step[] = [];
  #closed = false;

  constructor(private readonly parent: ServiceContext) {
    const onStop = (step: Step): void => void (this.#closed ? this.#attempt(step) : this.#steps.unshift(step));
    this.context = { ...parent, metrics: parent.metrics.child(), onStop };
  }

  showMetrics(labels?: Record<string, string>): void {
    this.context.onStop(this.context.metrics.show(labels));
  }

  /** Never rejects. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const step of this.#steps.splice(0)) await this.#attempt(step);
  }

  async #attempt(step: Step): Promise<void> {
    try {
      await step();
    } catch (error) {
      this.parent.log.warn({ error: messageOf(error) }, 'could not stop cleanly');
    }
  }
}
