import { type KubeObject, textAt } from '@tenantry/model';
import { type Cause, missingIn, SETTLE_MS, steady } from './cause.ts';
import type { ObjectEvent } from './events.ts';
import { type Container, containersOf, createdAt, type Exit, hasEnded } from './pod-status.ts';

/** The kubelet restarts at once after the first, and ten seconds after the second. */
const CRASHES_OF_A_LOOP = 3;
/** After a run this long, the kubelet forgets its back-off. */
const LONG_RUN_MS = 600_000;
const BUSY_REGISTRY_MS = 120_000;
const NOT_STARTED = ['StartError', 'ContainerCannotRun'];

/** The runtime's words hold addresses and ports. The first that matches counts. */
const PULL_ERRORS: readonly [said: RegExp, cause: string, settleMs?: number][] = [
  [/toomanyrequests|Too Many Requests|QPS exceeded/i, 'the rate limit is reached', BUSY_REGISTRY_MS],
  [/no match for platform|no image found in/i, "it is not built for the node's platform"],
  [/access denied|unauthorized|forbidden|denied:|authorization failed/i, 'it does not exist, or access is denied'],
  [/not found|manifest unknown|name unknown/i, 'the registry does not have it'],
  [/x509|tls: |HTTP response to HTTPS/i, 'TLS with the registry fails'],
  [/timeout|deadline exceeded|connection reset|EOF|\b50[0-4] /i, 'the registry does not answer', BUSY_REGISTRY_MS],
  [/dial tcp|no such host/i, 'the registry cannot be reached'],
];

export function containerCause(
  pod: KubeObject,
  container: Container,
  allEvents: readonly ObjectEvent[],
  now: number,
): Cause | undefined {
  const events = allEvents.filter((event) => event.container === container.name);
  return (
    waitingCause(pod, container, events) ?? crashCause(pod, container, events, now) ?? probeCause(container, events)
  );
}

/** Nothing but time shows that a container with no probe is not about to crash. */
export function justStartedCause(pod: KubeObject, now: number): Cause | undefined {
  const container = containersOf(pod).find(
    ({ role, isProbed, runningSince = 0 }) => role !== 'init' && !isProbed && now - runningSince < SETTLE_MS,
  );
  return container && { message: `${subjectOf(container)} has no readiness probe, and has only just started` };
}

function subjectOf({ name, role }: Container): string {
  return `${role === 'main' ? '' : 'init '}container ${name}`;
}

function waitingCause(pod: KubeObject, container: Container, events: readonly ObjectEvent[]): Cause | undefined {
  const { image, waiting } = container;
  const [subject, since] = [subjectOf(container), createdAt(pod)];
  const stuck = (reason: string, detail: string, settleMs = SETTLE_MS): Cause => ({
    message: `${subject} is in ${reason}: ${detail}`,
    failsAt: since + settleMs,
  });
  switch (waiting?.reason) {
    case 'ErrImagePull':
    case 'ImagePullBackOff': {
      // Before Kubernetes 1.32, a back-off's message does not say what went wrong.
      const failure = events.find(({ message }) => message.startsWith('Failed to pull image'));
      const said = `${waiting.message} ${failure?.message ?? ''}`.replace(/"[^"]*"/g, '');
      const [, cause, settleMs] = PULL_ERRORS.find(([pattern]) => pattern.test(said)) ?? [];
      return stuck('ImagePullBackOff', `image ${image} cannot be pulled${cause ? `: ${cause}` : ''}`, settleMs);
    }
    case 'ErrImageNeverPull':
      return stuck(waiting.reason, `image ${image} is not on the node, and its pull policy is Never`);
    case 'InvalidImageName':
      return stuck(waiting.reason, `"${image}" is not a valid name of an image`, 0);
    case 'CreateContainerConfigError': {
      const missing = missingIn(waiting.message, pod.metadata.namespace, since);
      const cause = stuck(waiting.reason, missing?.message ?? steady(waiting.message, pod));
      // A kubelet whose cache of Secrets is behind gives this reason too.
      const isPassing = waiting.message.includes('timed out');
      return { ...cause, ...missing, message: cause.message, ...(isPassing && { failsAt: undefined }) };
    }
    case 'CreateContainerError':
      return { message: stuck(waiting.reason, steady(waiting.message, pod)).message };
    default:
      return undefined;
  }
}

/** It reads the same while the container has just ended, waits out its back-off, or runs towards its next crash. */
function crashCause(
  pod: KubeObject,
  container: Container,
  events: readonly ObjectEvent[],
  now: number,
): Cause | undefined {
  const { exit, role, restarts, runningSince, isReady } = container;
  const mayEnd = role === 'init' || (role === 'main' && textAt(pod, 'spec', 'restartPolicy') !== 'Always');
  if (!exit || (exit.code === 0 && mayEnd) || (role === 'sidecar' && hasEnded(pod))) return undefined;
  const lasted = exit.finishedAt - exit.startedAt;
  const crashes = lasted >= LONG_RUN_MS ? 1 : restarts + Number(runningSince === undefined);
  const hasOutlasted = runningSince !== undefined && now - runningSince > lasted + SETTLE_MS;
  if (hasOutlasted || (isReady && crashes === 1)) return undefined;

  const [subject, how, crash] = [subjectOf(container), describeExit(pod, exit, events), { pod, container }];
  return crashes < CRASHES_OF_A_LOOP || hasEnded(pod)
    ? { message: `${subject} ${how}`, crash }
    : { message: `${subject} is in CrashLoopBackOff: it ${how}`, failsAt: 0, crash };
}

/** Only the runtime's message is quoted. Any other is the container's own, and may be its log. */
function describeExit(pod: KubeObject, { code, reason, message }: Exit, events: readonly ObjectEvent[]): string {
  if (NOT_STARTED.includes(reason))
    return `cannot be started: ${steady(message.replace(/^.*(?:create failed|process): |: unknown$/g, ''), pod)}`;
  if (reason === 'OOMKilled') return `ran out of memory (OOMKilled, exit code ${code})`;
  const probe = events.map((event) => /failed (liveness|startup) probe/.exec(event.message)?.[1]).find(Boolean);
  return probe ? `was killed, as its ${probe} probe fails${probeDetail(probe, events)}` : `exited with code ${code}`;
}

function probeCause(container: Container, events: readonly ObjectEvent[]): Cause | undefined {
  const { isReady, runningSince } = container;
  if (isReady || runningSince === undefined) return undefined;
  const probe = ['readiness', 'startup'].find((each) => failureOf(each, events));
  return probe
    ? { message: `${subjectOf(container)} fails its ${probe} probe${probeDetail(probe, events)}` }
    : undefined;
}

function failureOf(probe: string, events: readonly ObjectEvent[]): string | undefined {
  return events.find(({ message }) => message.toLowerCase().startsWith(`${probe} probe `))?.message;
}

/** What a probe's command prints is left out: it changes, and may hold a secret. */
function probeDetail(probe: string, events: readonly ObjectEvent[]): string {
  const said = failureOf(probe, events) ?? '';
  const [status, port] = [/statuscode: (\d+)/, /:(\d+): connect: connection refused/].map(
    (each) => each.exec(said)?.[1],
  );
  if (status) return ` with HTTP status ${status}`;
  if (port) return `: nothing listens on port ${port}`;
  return /deadline exceeded|timed out|i\/o timeout/.test(said) ? ': it times out' : '';
}
