import { isJsonObject, type Json, parseJson, redact, stringifyJson, textAt } from '@tenantry/model';
import type { DestinationStream, Logger } from 'pino';
import loadPino from './load-pino.cjs';
import { oneLine, printable } from './printable.ts';

export type { Logger };

export interface LoggerOptions {
  /** `trace`, `debug`, `info`, `warn`, `error`, `fatal` or `silent`. */
  level: string;
  format: 'json' | 'text';
  /** Read for each line, so a secret that is added later is hidden too. */
  secrets: readonly string[];
  /** Standard error by default. */
  destination?: DestinationStream;
}

export function createLogger({ level, format, secrets, destination }: LoggerOptions): Logger {
  const pino = loadPino();
  function streamWrite(line: string): string {
    return printable(redact(format === 'json' ? line : asText(line, secrets), secrets));
  }
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite },
    },
    destination ?? pino.destination({ dest: 2, sync: true }),
  );
}

/** `12:00:01 INFO  applied unit=tenant/payments`, in UTC. */
function asText(line: string, secrets: readonly string[]): string {
  const record = parseJson(line);
  if (!isJsonObject(record)) return line;
  const fields = Object.entries(record)
    .filter(([key]) => !['time', 'level', 'msg'].includes(key))
    .map(([key, value]) => `${key}=${fieldText(textAt(value, 'stack') ? textAt(value, 'message') : value)}`);
  const time = textAt(record, 'time')?.slice(11, 19);
  const level = textAt(record, 'level')?.toUpperCase().padEnd(5);
  // Joining the lines of a message could otherwise change a secret beyond recognition.
  const message = oneLine(redact(textAt(record, 'msg') ?? '', secrets));
  return `${[time, level, message, ...fields].join(' ')}\n`;
}

function fieldText(value: Json | undefined): string {
  return typeof value === 'string' && /^[^\s"=]+$/.test(value) ? value : stringifyJson(value ?? null);
}
