import type { Status } from '@tenantry/apply';
import { type Cluster, isWithin, type Namespaces, type Resource } from '@tenantry/kube';
import { describeRef, type Environment, messageOf, redact } from '@tenantry/model';
import { SHORTEST_PERIOD_MS } from '../run/annotations.ts';
import { dropCheckpoint } from '../run/checkpoint.ts';
import { periodOf, type WatchOutcome } from '../run/task.ts';
import { ControllerStatus } from './controller-status.ts';
import { attempt, type Definition, type Runner, typeOf } from './definition.ts';
import { Dependents } from './dependents.ts';
import type { Following } from './follow-stream.ts';
import { type Cause, RunQueue } from './run-queue.ts';
import { followKind } from './served-kind.ts';
import { tuningOf } from './tuning.ts';
import { WatchedObjects } from './watched-objects.ts';

/** Objects that start together drift apart. */
const JITTER = 0.1;
const BUSY_MS = 5000;
/** Long enough for the doubts about several kinds to share one run. */
const DOUBT_MS = 1000;

export interface RunReport {
  unit: string;
  /** `Website default/shop` */
  object: string;
  outcome: WatchOutcome;
  milliseconds: number;
}

export interface ControllerOptions {
  cluster: Cluster;
  env: Environment;
  run: Runner;
  /** A unit's status has changed. */
  onChange: (unit: string) => void;
  onRun: (report: RunReport) => void;
  /** For the log only: the controller goes on. */
  onError: (unit: string, message: string) => void;
  /** Whether runs leave checkpoints, by which routine ones are skipped when nothing has changed. */
  checkpoints?: boolean;
  idleMs?: number;
}

/** One version of the entry, while its kind is served. */
interface Session {
  definition: Definition;
  objects: WatchedObjects;
  dependents: Dependents;
}

/** Runs one entry of a `watches.yaml`. It outlives changes to the entry, so that no object ever runs twice at once. */
export class Controller {
  readonly #queue: RunQueue;
  readonly #status: ControllerStatus;
  readonly #stopping = new AbortController();
  #version = new AbortController();
  #session: Session | undefined;
  /** Withdraws the runs that wait for a worker. */
  #queued = new AbortController();
  #finalizeIn: Namespaces;
  /** While paused, the UIDs of the objects whose finalizers still run. */
  #only: ReadonlySet<string> | undefined;

  constructor(
    definition: Definition,
    private readonly options: ControllerOptions,
  ) {
    const { concurrency } = tuningOf(definition.spec, options.env);
    this.#queue = new RunQueue(concurrency, (key, cause) => this.#run(key, cause));
    this.#status = new ControllerStatus(() => options.onChange(definition.unit));
  }

  get unitStatus(): Status | undefined {
    return this.#status.unitStatus;
  }

  get isBusy(): boolean {
    return this.#queue.isBusy;
  }

  /** Every object is due again. */
  change(definition: Definition, finalizeIn: Namespaces): void {
    this.#endVersion();
    this.#finalizeIn = finalizeIn;
    this.#version = new AbortController();
    const { cluster, idleMs } = this.options;
    const { unit, spec, secrets } = definition;
    const onError = (error: unknown): void => this.options.onError(unit, redact(messageOf(error), secrets));
    const following = { cluster, idleMs, onError, signal: this.#version.signal };
    void followKind(typeOf(spec), following, {
      onServed: (resource, signal) => this.#open(definition, resource, { ...following, signal }),
      onMissing: (reason) => {
        if (this.#session) this.#endSession();
        this.#status.setWatch({ state: 'Progressing', message: redact(`waiting for its kind: ${reason}`, secrets) });
      },
    });
  }

  pause(): void {
    if (!this.#only) this.finalizeOnly([]);
  }

  /** Pauses, except for the finalizers of these objects. */
  finalizeOnly(uids: readonly string[]): void {
    const before = this.#only;
    this.#only = new Set(uids);
    if (!before || [...before].some((uid) => !this.#only?.has(uid))) this.#withdrawQueued();
    for (const key of this.#session?.objects.keys() ?? []) {
      const uid = this.#session?.objects.get(key)?.object.uid ?? '';
      if (before?.has(uid) === false && this.#only.has(uid)) this.#queue.request(key, 'edit');
    }
  }

  /** `finalizeIn` may have become narrower since the last change. */
  resume(finalizeIn: Namespaces): void {
    this.#finalizeIn = finalizeIn;
    if (!this.#only) return;
    this.#only = undefined;
    for (const key of this.#session?.objects.keys() ?? []) this.#queue.request(key, 'routine');
  }

  async stop(): Promise<void> {
    this.#endVersion();
    this.#stopping.abort();
    await this.#queue.drain();
  }

  #endVersion(): void {
    this.#version.abort();
    this.#endSession();
  }

  #withdrawQueued(): void {
    this.#queued.abort();
    this.#queued = new AbortController();
  }

  #endSession(): void {
    this.#withdrawQueued();
    this.#session = undefined;
    this.#queue.clear();
    this.#status.reset();
  }

  #open(definition: Definition, resource: Resource, following: Following): void {
    const { spec, secrets } = definition;
    const onFault = (stream: object, fault: Status | undefined): void =>
      this.#status.setFault(stream, fault && { ...fault, message: redact(fault.message, secrets) });
    // One object's run can bring in a kind of dependent, and the runs go on without its events.
    const onDependentFault: typeof onFault = (stream, fault) => onFault(stream, fault && { ...fault, state: 'Ready' });
    const ofDependents = { ...following, onFault: onDependentFault };
    const dependents = new Dependents(spec, resource, ofDependents, {
      onChanged(owner) {
        if (objects.get(owner)) request(owner, 'dependent');
      },
      onDoubt: (owner) => this.#queue.requestWithin(owner, DOUBT_MS),
    });
    const request = (key: string, cause: Cause): void => this.#queue.request(key, cause);
    const objects: WatchedObjects = new WatchedObjects(spec, {
      onListed: () => this.#status.setWatch({ state: 'Ready', message: '' }),
      onDue: request,
      onGone: (key, object) => {
        if (this.options.checkpoints) dropCheckpoint(following.cluster, { spec, object }).catch(following.onError);
        this.#queue.forget(key);
        this.#status.forget(key);
        dependents.forget(key);
      },
    });
    this.#session = { definition, objects, dependents };
    objects.follow(resource, this.#finalizeIn, { ...following, onFault });
  }

  async #run(key: string, cause: Cause): Promise<{ failed: boolean; againInMs: number }> {
    const idle = { failed: false, againInMs: Infinity };
    const session = this.#session;
    const sighting = session?.objects.get(key);
    if (!session || !sighting) return idle;
    const { object, deleting } = sighting;
    if (this.#only && !(deleting && this.#only.has(object.uid))) return idle;
    if (deleting && !isWithin(this.#finalizeIn, object)) return idle;

    const { definition, objects, dependents } = session;
    const { unit, spec, secrets } = definition;
    const { signal } = this.#stopping;
    const startedAt = performance.now();
    const options = { signal, withdrawn: this.#queued.signal, urgent: cause !== 'routine' };
    const checkpoint = cause === 'routine' ? 'use' : 'leave';
    const outcome = await attempt(
      this.options.run,
      { ...definition, object, ...(this.options.checkpoints && { checkpoint }) },
      options,
    );
    if (signal.aborted) return idle;
    // Whether it is still due is decided anew, as for any other run.
    if (!outcome) return { failed: false, againInMs: 0 };
    const name = redact(describeRef({ ...typeOf(spec), ...object }), secrets);
    this.options.onRun({ unit, object: name, outcome, milliseconds: Math.round(performance.now() - startedAt) });
    if (session !== this.#session || !objects.get(key)) return idle;
    if (outcome.result === 'busy') return { failed: false, againInMs: BUSY_MS };

    const failed = outcome.result === 'failed';
    const failure = {
      owner: object.namespace ?? object.name,
      cause: `${name}: ${outcome.message ?? 'the run failed'}`,
    };
    if (failed) this.#status.failed(key, failure, objects.keys().size);
    else if (outcome.result === 'gone') this.#status.forget(key);
    else this.#status.succeeded(key);
    try {
      await dependents.watch(outcome.dependents, key, startedAt);
    } catch (error) {
      this.options.onError(unit, redact(`cannot watch the dependents of ${name}: ${messageOf(error)}`, secrets));
      return { failed: true, againInMs: 0 };
    }
    const againInMs = outcome.requeueAfterMs ?? periodOf(outcome, spec) * (1 + JITTER * Math.random());
    return { failed, againInMs: Math.max(SHORTEST_PERIOD_MS, againInMs) };
  }
}
