import { type Json, type KubeObject, listAt, textAt, valueAt } from '@tenantry/model';
import { conditionOf, numberAt } from '../health/rule.ts';

export interface Exit {
  code: number;
  /** Such as `Error` or `OOMKilled`. */
  reason: string;
  message: string;
  startedAt: number;
  finishedAt: number;
}

export interface Container {
  name: string;
  /** As the spec has it. The status may give another name of the same image. */
  image: string;
  role: 'init' | 'sidecar' | 'main';
  isReady: boolean;
  /** Without a readiness or startup probe, it is ready as soon as it starts. */
  isProbed: boolean;
  restarts: number;
  runningSince?: number;
  waiting?: { reason: string; message: string };
  /** How its latest run that has ended did so. */
  exit?: Exit;
  /** That run is still its state, so the kubelet does not call its log the previous one. */
  isTerminated: boolean;
}

/** In epoch milliseconds, or 0. */
export function timeAt(root: unknown, ...path: readonly string[]): number {
  return Date.parse(textAt(root, ...path) ?? '') || 0;
}

export function createdAt(object: KubeObject): number {
  return timeAt(object, 'metadata', 'creationTimestamp');
}

/** When the condition took its present status. */
export function changedAt(object: KubeObject, type: string): number {
  const condition = listAt(object, 'status', 'conditions').find((each) => textAt(each, 'type') === type);
  return timeAt(condition, 'lastTransitionTime');
}

export function phaseOf(pod: KubeObject): string {
  return textAt(pod, 'status', 'phase') ?? 'Pending';
}

export function hasEnded(pod: KubeObject): boolean {
  return ['Succeeded', 'Failed'].includes(phaseOf(pod));
}

export function isReady(pod: KubeObject): boolean {
  return conditionOf(pod, 'Ready', 'True') !== undefined;
}

export function isWorkingToAnEnd(pod: KubeObject): boolean {
  const runs = ({ role, runningSince }: Container): boolean => role !== 'sidecar' && runningSince !== undefined;
  return textAt(pod, 'spec', 'restartPolicy') !== 'Always' && containersOf(pod).some(runs);
}

/** Those that the kubelet has reported on, in the order in which they start. */
export function containersOf(pod: KubeObject): Container[] {
  const read = (specs: string, statuses: string, roleOf: (spec: Json | undefined) => Container['role']): Container[] =>
    listAt(pod, 'status', statuses).map((status) => {
      const spec = listAt(pod, 'spec', specs).find((each) => textAt(each, 'name') === textAt(status, 'name'));
      return containerOf(status, spec, roleOf(spec));
    });
  return [
    ...read('initContainers', 'initContainerStatuses', (spec) =>
      textAt(spec, 'restartPolicy') === 'Always' ? 'sidecar' : 'init',
    ),
    ...read('containers', 'containerStatuses', () => 'main'),
  ];
}

function containerOf(status: Json, spec: Json | undefined, role: Container['role']): Container {
  const [running, waiting, terminated] = ['running', 'waiting', 'terminated'].map((state) =>
    valueAt(status, 'state', state),
  );
  const exit = terminated ?? valueAt(status, 'lastState', 'terminated');
  return {
    name: textAt(status, 'name') ?? '',
    image: textAt(spec, 'image') ?? '',
    role,
    isReady: valueAt(status, 'ready') === true,
    isProbed: ['readinessProbe', 'startupProbe'].some((probe) => valueAt(spec, probe)),
    restarts: numberAt(status, 'restartCount') ?? 0,
    runningSince: running ? timeAt(running, 'startedAt') : undefined,
    waiting: waiting ? wordsOf(waiting) : undefined,
    exit: exit ? exitOf(exit) : undefined,
    isTerminated: terminated !== undefined,
  };
}

function exitOf(state: Json): Exit {
  const finishedAt = timeAt(state, 'finishedAt');
  // One that could not be started is said to have started in 1970.
  const startedAt = timeAt(state, 'startedAt') || finishedAt;
  return { ...wordsOf(state), code: numberAt(state, 'exitCode') ?? 0, startedAt, finishedAt };
}

function wordsOf(state: Json): { reason: string; message: string } {
  return { reason: textAt(state, 'reason') ?? '', message: textAt(state, 'message') ?? '' };
}
