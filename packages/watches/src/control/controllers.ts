import type { Status } from '@tenantry/apply';
import type { Namespaces } from '@tenantry/kube';
import { messageOf, type Tree, type WatchUnit } from '@tenantry/model';
import { dropExpiredLeases } from '../run/checkpoint.ts';
import { Controller, type ControllerOptions } from './controller.ts';
import { definitionOf } from './definition.ts';

const SWEEP_MS = 3_600_000;

/** The controllers of one process, by unit id. Asking for what is already so does nothing. */
export class Controllers {
  readonly #running = new Map<string, { digest: string; controller: Controller }>();
  readonly #stopping = new Set<Promise<void>>();

  readonly #sweeps: NodeJS.Timeout | undefined;

  constructor(private readonly options: ControllerOptions) {
    const { cluster, checkpoints, onError } = options;
    const sweep = (): void =>
      void dropExpiredLeases(cluster).catch((error: unknown) => onError('watch/', messageOf(error)));
    if (checkpoints) this.#sweeps = setInterval(sweep, SWEEP_MS).unref();
  }

  ids(): string[] {
    return [...this.#running.keys()];
  }

  /** Starts the unit's controller, moves it to this version, or ends its pause. Its finalizer runs in `finalizeIn`. */
  async run(unit: WatchUnit, tree: Tree, finalizeIn: Namespaces): Promise<void> {
    const { id, digest } = unit;
    if (this.#running.get(id)?.digest !== digest) {
      const definition = await definitionOf(unit, tree, this.options.env);
      const controller = this.#of(id) ?? new Controller(definition, this.options);
      controller.change(definition, finalizeIn);
      this.#running.set(id, { digest, controller });
    }
    this.#of(id)?.resume(finalizeIn);
  }

  pause(id: string): void {
    this.#of(id)?.pause();
  }

  finalizeOnly(id: string, uids: readonly string[]): void {
    this.#of(id)?.finalizeOnly(uids);
  }

  isBusy(id: string): boolean {
    return this.#of(id)?.isBusy ?? false;
  }

  unitStatusOf(id: string): Status | undefined {
    return this.#of(id)?.unitStatus;
  }

  stop(id: string): void {
    const stopped = this.#of(id)?.stop();
    if (!stopped) return;
    this.#running.delete(id);
    this.#stopping.add(stopped);
    void stopped.then(() => this.#stopping.delete(stopped));
  }

  /** Stops them all, and waits for their runs to end. */
  async close(): Promise<void> {
    clearInterval(this.#sweeps);
    for (const id of this.ids()) this.stop(id);
    await Promise.all(this.#stopping);
  }

  #of(id: string): Controller | undefined {
    return this.#running.get(id)?.controller;
  }
}
