import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

interface Resource {
  close(): Promise<void> | void;
}

/** What one run of a command has opened. */
export interface Scope {
  /** Aborts on SIGINT or SIGTERM. */
  signal: AbortSignal;
  /** Closes the resource when the run ends, however it ends. */
  use<Opened extends Resource>(resource: Opened): Opened;
  /** Work that obeys `signal`: an interrupted run lets it stop before anything is closed. */
  letStop<Value>(work: Promise<Value>): Promise<Value>;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const PATIENCE_MS = 5000;

/** Runs `work`, and closes what it opened. After a signal it does not return, but ends the process. */
export async function withScope<Value>(work: (scope: Scope) => Promise<Value>): Promise<Value> {
  const resources: Resource[] = [];
  const stopping = new AbortController();
  const interrupted = new Promise((resolve) => stopping.signal.addEventListener('abort', resolve, { once: true }));

  function onSignal(name: NodeJS.Signals): void {
    if (stopping.signal.aborted) exitBy(name);
    stopping.abort(name);
  }

  async function closeAll(): Promise<void> {
    for (let resource = resources.pop(); resource; resource = resources.pop()) {
      // One that cannot be closed must neither hide the result nor keep the others open.
      await settled(Promise.resolve().then(() => resource.close()));
    }
  }

  for (const name of STOP_SIGNALS) process.on(name, onSignal);
  const running = work({
    signal: stopping.signal,
    use(resource) {
      resources.push(resource);
      stopping.signal.throwIfAborted();
      return resource;
    },
    letStop(promise) {
      resources.push({ close: () => settled(promise) });
      return promise;
    },
  });

  await Promise.race([Promise.allSettled([running]), interrupted]);
  await closeAll();
  if (stopping.signal.aborted) {
    process.stderr.write('Interrupted.\n');
    // With its connections closed the work soon fails, and removes what it had half made.
    await settled(running);
    await closeAll();
    exitBy(stopping.signal.reason as NodeJS.Signals);
  }
  for (const name of STOP_SIGNALS) process.off(name, onSignal);
  return running;
}

async function settled(promise: Promise<unknown>): Promise<void> {
  const timer = new AbortController();
  await Promise.race([Promise.allSettled([promise]), sleep(PATIENCE_MS, undefined, { signal: timer.signal })]);
  timer.abort();
}

function exitBy(signal: NodeJS.Signals): never {
  process.exit(128 + constants.signals[signal]);
}
