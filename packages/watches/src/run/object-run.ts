import { hostname } from 'node:os';
import type { MetricChange, RunOptions, RunResult } from '@tenantry/ansible';
import { Footprint, hasStatus, openAccess, versionOfObject } from '@tenantry/kube';
import {
  digestOf,
  groupKindOf,
  type KubeObject,
  messageOf,
  redact,
  secretValuesOf,
  type TypeRef,
} from '@tenantry/model';
import { type Overrides, overridesOf } from './annotations.ts';
import { type ConditionChange, couldNotRun, ended, failureOf, shortened, started } from './conditions.ts';
import { extraVarsOf, inventoryFileOf } from './extra-vars.ts';
import { saveLog } from './run-log.ts';
import type { Subject } from './subject.ts';
import type { RunDependencies, WatchOutcome, WatchTask } from './task.ts';

/** A `watches.yaml` has no such setting, and a run that hangs would hold its object for ever. */
const TIMEOUT_MS = 3_600_000;
const DELETION_REQUEUE_MS = 5000;
/** Events repeat and expire by themselves, and each time that would start a run. */
const NEVER_DEPENDENT = ['Event', 'Event.events.k8s.io'];

type Ending = Pick<WatchOutcome, 'result' | 'message' | 'requeueAfterMs'>;

/** One run for an object that is due and whose lease we hold. */
export class ObjectRun {
  readonly #overrides: Overrides;
  readonly #finalizing: boolean;
  readonly #secrets: string[];
  readonly #dependents = new Map<string, TypeRef>();
  readonly #lines: string[] = [];
  #metrics: MetricChange[] | undefined;
  readonly #footprint: Footprint | undefined;

  constructor(
    private readonly deps: RunDependencies,
    private readonly task: WatchTask,
    private readonly subject: Subject,
    private readonly object: KubeObject,
    private readonly options: RunOptions & { signal: AbortSignal },
  ) {
    this.#overrides = overridesOf(object);
    this.#finalizing = object.metadata.deletionTimestamp !== undefined;
    this.#secrets = [...task.secrets, ...secretValuesOf(object)];
    this.#footprint = task.checkpoint && new Footprint(subject.path);
  }

  /** Afterwards, what another run would have to find in order to be needless. Undefined if that cannot be told. */
  async versions(): Promise<Map<string, string> | undefined> {
    // Metrics do not outlast a restart, so only another run brings them back.
    const versions = this.#metrics ? undefined : this.#footprint?.versions;
    const live = versions && (await this.subject.read());
    if (!live || digestBesidesStatus(live) !== digestBesidesStatus(this.object)) return undefined;
    return new Map([[this.subject.path, versionOfObject(live) ?? ''], ...versions]);
  }

  async perform(): Promise<WatchOutcome> {
    const ending = await this.#steps().catch((error: unknown) => {
      this.options.signal.throwIfAborted();
      return this.#giveUp(messageOf(error));
    });
    await this.#saveLog(ending);
    const dependents = [...this.#dependents].flatMap(([name, type]) => (NEVER_DEPENDENT.includes(name) ? [] : type));
    return { ...ending, periodMs: this.#overrides.periodMs, metrics: this.#metrics, dependents };
  }

  async #steps(): Promise<Ending> {
    const { manageStatus, finalizer } = this.task.spec;
    // A deletion has no use for a period, so a bad one does not hold it up.
    if (this.#overrides.problem && !this.#finalizing) return this.#giveUp(this.#overrides.problem);

    const run = await this.#runAnsible();
    this.#metrics = run.metrics;
    this.options.signal.throwIfAborted();
    const failure = failureOf(run);
    const message = failure && this.#presentable(failure);
    if (manageStatus) await this.#record(ended(run, message));
    if (message !== undefined) return { result: 'failed', message };

    if (finalizer && this.#finalizing && run.requeueAfterMs === undefined) {
      await this.subject.removeFinalizer(finalizer.name);
      return { result: 'finalized' };
    }
    const deletedMeanwhile = finalizer && !this.#finalizing && (await this.subject.read())?.metadata.deletionTimestamp;
    return { result: 'succeeded', requeueAfterMs: deletedMeanwhile ? DELETION_REQUEUE_MS : run.requeueAfterMs };
  }

  async #runAnsible(): Promise<RunResult> {
    const { spec, content, finalizerContent = content, verbosity } = this.task;
    const { vars, unsafeVars, ignored } = extraVarsOf(this.object, spec, this.#finalizing);
    if (ignored.length > 0) this.#warn(`left out keys that Ansible reserves: ${JSON.stringify(ignored)}`);
    const access = await openAccess(this.deps.cluster, {
      serviceAccount: spec.serviceAccount,
      owner:
        spec.injectOwnerRef === false
          ? undefined
          : { object: this.object, namespaced: this.subject.resource.namespaced },
      onDependent: (type) => this.#dependents.set(groupKindOf(type), type),
      footprint: this.#footprint,
    });
    try {
      this.#secrets.push(...access.secrets);
      if (spec.manageStatus) await this.#record(started());
      const request = {
        content: this.#finalizing ? finalizerContent : content,
        vars,
        unsafeVars,
        localhostVars: { inventory_file: inventoryFileOf(this.object, spec) },
        env: { POD_NAME: hostname(), ...spec.env },
        home: spec.home,
        args: spec.ansibleArgs,
        kubeconfig: access.kubeconfig,
        secrets: this.#secrets,
        timeoutMs: TIMEOUT_MS,
        isWatch: true,
        verbosity: this.#overrides.verbosity ?? verbosity,
      };
      return await this.deps.ansible.run(request, { signal: this.options.signal, onLine: (line) => this.#log(line) });
    } finally {
      await access.close();
    }
  }

  async #giveUp(reason: string): Promise<Ending> {
    const message = this.#presentable(reason);
    await this.#record(couldNotRun(message)).catch((error: unknown) => this.#warn(messageOf(error)));
    return { result: 'failed', message };
  }

  /** A schema that has no room for our conditions is no reason to withhold the run. */
  async #record(change: ConditionChange): Promise<void> {
    try {
      await this.subject.changeConditions(change, this.object.metadata.generation);
    } catch (error) {
      if (!hasStatus(error, 422)) throw error;
      this.#warn(`the kind refuses our conditions; widen its schema, or set manageStatus: false (${error.message})`);
    }
  }

  async #saveLog({ result, message }: Ending): Promise<void> {
    const { artifactsDir } = this.deps;
    if (artifactsDir === undefined) return;
    const lines = [...this.#lines, message === undefined ? result : `${result}: ${message}`];
    const kept = this.#overrides.keptLogs ?? this.task.spec.maxRunnerArtifacts;
    await saveLog(artifactsDir, this.task, lines, kept).catch((error: unknown) => {
      this.#warn(`the run's log was not saved: ${messageOf(error)}`);
    });
  }

  #warn(text: string): void {
    this.#log(`warning: ${this.#presentable(text)}`);
  }

  #log(line: string): void {
    if (this.deps.artifactsDir !== undefined) this.#lines.push(line);
    this.options.onLine?.(line);
  }

  #presentable(text: string): string {
    return shortened(redact(text, this.#secrets));
  }
}

function digestBesidesStatus({ status, metadata, ...content }: KubeObject): string {
  const { resourceVersion, managedFields, ...rest } = metadata;
  return digestOf([content, rest]);
}
