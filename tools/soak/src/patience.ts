import { eventually } from '@tenantry/sandbox';

/** Well above the service's longest back-off after an outage of a few minutes, even on a busy machine. */
const PATIENCE_MS = 180_000;

export function patiently<Value>(attempt: () => Value | Promise<Value>): Promise<Value> {
  return eventually(attempt, { timeoutMs: PATIENCE_MS });
}

/** `event` completes "never saw ...". */
export async function witness<Value>(event: string, happening: Promise<Value>): Promise<Value> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`never saw ${event}`)), PATIENCE_MS).unref();
  });
  return Promise.race([happening, late]).finally(() => clearTimeout(timer));
}
