import { writeFileSync } from 'node:fs';

const SLACK_NS = 2_000_000;

/**
 * Vitest's global set-up: lets Linux end the sleeps of this process and its descendants up to 2 ms late. Go's runtime
 * naps for 20 µs at a time after each request, and all that waking up is a large part of a server's CPU.
 */
export function setup() {
  try {
    // Only the main thread may write this without privileges.
    writeFileSync('/proc/self/timerslack_ns', String(SLACK_NS));
  } catch {
    // It is only a saving, and other systems have no such file.
  }
}
