import { clip, isJsonObject, type Json, type JsonObject, type RunSummary, textAt, timestampOf } from '@tenantry/model';

const LONGEST_MESSAGE = 4096;

export interface Condition extends JsonObject {
  type: 'Running' | 'Successful' | 'Failure';
  status: 'True' | 'False';
  reason?: string;
  message?: string;
}

export interface ConditionChange {
  set: Condition[];
  /** Turned to False where they exist, and not added. */
  lower?: Condition['type'][];
}

export function started(): ConditionChange {
  return {
    set: [{ type: 'Running', status: 'True', reason: 'Running', message: 'A run is under way' }],
    lower: ['Successful'],
  };
}

export function couldNotRun(message: string): ConditionChange {
  return { set: [{ type: 'Failure', status: 'True', reason: 'Failed', message }], lower: ['Running', 'Successful'] };
}

/** `Running` stays True after a success, as those who wait on an Ansible operator expect. */
export function ended({ counts }: RunSummary, failure: string | undefined): ConditionChange {
  const { ok, changed, skipped, failed, unreachable } = counts;
  const ansibleResult = { ok, changed, skipped, failures: failed + unreachable, completion: new Date().toISOString() };
  if (failure !== undefined) {
    return {
      set: [
        { type: 'Running', status: 'False', reason: 'Running', message: 'Waiting to try again' },
        { type: 'Failure', status: 'True', reason: 'Failed', message: failure, ansibleResult },
        { type: 'Successful', status: 'False' },
      ],
    };
  }
  return {
    set: [
      { type: 'Failure', status: 'False' },
      { type: 'Running', status: 'True', reason: 'Successful', message: 'Waiting for the next run', ansibleResult },
      { type: 'Successful', status: 'True', reason: 'Successful', message: 'The last run succeeded' },
    ],
  };
}

/** Conditions of other types, such as the role's own, stay as they are. */
export function withChange(current: readonly Json[], change: ConditionChange, observedGeneration?: number): Json[] {
  const lastTransitionTime = timestampOf(Date.now());
  const find = (type: string): Json | undefined => current.find((condition) => textAt(condition, 'type') === type);
  const lowered = (change.lower ?? []).flatMap((type): Condition[] => {
    const present = find(type);
    return isJsonObject(present) ? [{ ...present, type, status: 'False' }] : [];
  });
  const written = [...lowered, ...change.set].map((condition) => {
    const before = find(condition.type);
    const since = textAt(before, 'status') === condition.status ? textAt(before, 'lastTransitionTime') : undefined;
    return {
      reason: '',
      message: '',
      ...condition,
      lastTransitionTime: since ?? lastTransitionTime,
      observedGeneration,
    };
  });
  return [...current.filter((other) => !written.some(({ type }) => type === textAt(other, 'type'))), ...written];
}

export function failureOf({ succeeded, failures, error }: RunSummary): string | undefined {
  if (succeeded) return undefined;
  const lines = [...failures.map(({ task, message }) => causeOf(task, message)), error];
  return lines.filter(Boolean).join('\n') || 'Ansible failed and gave no reason';
}

/** The task's own words, as in the Operator SDK. Where it has none to show, its name is all that one can go by. */
function causeOf(task: string, message: string): string {
  if (message && !message.endsWith('hidden by no_log')) return message;
  return [`the task "${task}" failed`, message].filter(Boolean).join('; ');
}

/** Cut only after redacting, or half of a secret could remain. */
export function shortened(message: string): string {
  return clip(message, LONGEST_MESSAGE + 1);
}
