import { attemptStop, type ServiceContext, type StopStep } from '@tenantry/service';

/** A part of the service that can end before the rest does. What is opened through its context is closed with it. */
export class Scope {
  readonly context: ServiceContext;
  readonly #steps: StopStep[] = [];
  #closed = false;

  constructor(private readonly parent: ServiceContext) {
    const onStop = (step: StopStep): void =>
      void (this.#closed ? attemptStop(step, this.parent.log) : this.#steps.unshift(step));
    this.context = { ...parent, metrics: parent.metrics.child(), onStop };
  }

  showMetrics(labels?: Record<string, string>): void {
    this.context.onStop(this.context.metrics.show(labels));
  }

  /** Never rejects. */
  async close(): Promise<void> {
    this.#closed = true;
    for (const step of this.#steps.splice(0)) await attemptStop(step, this.parent.log);
  }
}
