import { objectsIn, type ReleaseRecord } from '@tenantry/helm';
import {
  credentialsAmong,
  isJsonObject,
  type Json,
  type JsonObject,
  maskCredentials,
  secretValuesOf,
  textAt,
  valueAt,
} from '@tenantry/model';

const SECRET_KEY =
  /pass(?:wd|phrase)?$|password|pwd|secret|token|credential|private|auth$|authorization|keys?$|dsn$|salt$|cert$/i;
/** These name a Secret or a label, and hold none. */
const REFERENCE_KEY = /^existing\w*Secret|secret(?:Name|Ref|KeyRef)s?$|pullSecrets?$|^topologyKey$/i;
const PRIVATE_KEY = /PRIVATE KEY-----/;
const SWITCH = /^(?:true|false|yes|no|on|off|enabled|disabled)$/i;
/** A count, a port, a size or a duration. A longer number may be a password. */
const AMOUNT = /^-?\d{1,5}(?:\.\d+)?(?:[KMGT]i?|[kmshd]|ms)?$/;
/** A shorter value is found by chance within any longer one. */
const SHORTEST_PART = 4;
const SHORTEST_LINE = 8;

export interface SplitValues {
  open: JsonObject;
  secret: JsonObject;
  /** Of what is in `secret`, fit to be shown. */
  paths: string[];
}

/** What the Secrets of these releases hold, their hooks' included. */
export function secretTextsOf(releases: readonly ReleaseRecord[]): string[] {
  const texts = releases
    .flatMap(({ manifest, hooks }) => [manifest, ...hooks])
    .flatMap(objectsIn)
    .flatMap(secretValuesOf);
  // A registry login, for one, is base64 within the Secret's own.
  const nested = texts.flatMap((text) => text.match(/[A-Za-z\d+/]{8,}={0,2}/g) ?? []);
  return [...new Set([...texts, ...nested.map((text) => Buffer.from(text, 'base64').toString())])].filter(Boolean);
}

/** Parts the values that look secret, or that are among `texts`, from the rest. Helm never merges lists, so one goes whole. */
export function splitSecrets(values: JsonObject, texts: readonly string[]): SplitValues {
  const paths: string[] = [];
  const credentials = new Set(credentialsAmong(values));

  function holdsSecret(value: Json | undefined, suspect: boolean, name: string): boolean {
    if (Array.isArray(value)) return value.some((item) => holdsSecret(item, suspect, name));
    if (isJsonObject(value))
      return Object.keys(value).some((key) => holdsSecret(value[key], isSuspect(value, key, suspect), key));
    if (value === undefined || value === null || value === '' || typeof value === 'boolean') return false;
    const text = String(value);
    if (SWITCH.test(text)) return false;
    if (AMOUNT.test(text)) return credentials.has(text) || (/pin$|code$/i.test(name) && isAmong(text, texts));
    return suspect || PRIVATE_KEY.test(text) || isAmong(text, texts) || maskCredentials(text, {}, '') !== text;
  }

  function split(map: JsonObject, path: string, suspect: boolean): [open: JsonObject, secret: JsonObject] {
    const [open, secret] = [new Map<string, Json | undefined>(), new Map<string, Json | undefined>()];
    for (const [key, value] of Object.entries(map)) {
      const here = path + (/^[\w-]+$/.test(key) ? `${path && '.'}${key}` : `[${quoted(key)}]`);
      if (!holdsSecret(value, isSuspect(map, key, suspect), key)) {
        open.set(key, value);
      } else if (isJsonObject(value)) {
        const [shown, hidden] = split(value, here, isSuspect(map, key, suspect));
        if (Object.keys(shown).length > 0) open.set(key, shown);
        secret.set(key, hidden);
      } else {
        secret.set(key, value);
        paths.push(here);
      }
    }
    return [Object.fromEntries(open), Object.fromEntries(secret)];
  }

  const [open, secret] = split(values, '', false);
  return { open, secret, paths };
}

/** Whether a chart's file has a Secret's value written into it. */
export function embedsSecret(content: string, texts: readonly string[]): boolean {
  const isKey = PRIVATE_KEY.test(content) && /^\s*[A-Za-z\d+/]{60}/m.test(content);
  return isKey || texts.some((text) => text.trim().length >= SHORTEST_LINE && content.includes(text.trim()));
}

/** Maps merge at every depth; all else is replaced. */
export function overlay(base: JsonObject, top: JsonObject): JsonObject {
  const merged = Object.entries(top).map(([key, value]) => {
    const under = valueAt(base, key);
    return [key, isJsonObject(under) && isJsonObject(value) ? overlay(under, value) : value] as const;
  });
  return { ...base, ...Object.fromEntries(merged) };
}

function isSuspect(parent: JsonObject, key: string, inherited: boolean): boolean {
  if (REFERENCE_KEY.test(key)) return false;
  // The key of a toleration, a selector or a reference to a Secret.
  if (key === 'key' && ['operator', 'effect', 'name'].some((other) => other in parent)) return inherited;
  const isVariable = key === 'value' && SECRET_KEY.test(textAt(parent, 'name') ?? '');
  const isData = parent.kind === 'Secret' && (key === 'data' || key === 'stringData');
  return inherited || isVariable || isData || SECRET_KEY.test(key);
}

/** A chart may indent a value's lines, or escape them. */
function isAmong(value: string, texts: readonly string[]): boolean {
  const lines = value.split('\n').map((line) => line.trim());
  const parts = [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(Buffer.from(value).toString())]
    .filter((part) => part.length >= SHORTEST_PART)
    .concat(lines.filter((line) => line.length >= SHORTEST_LINE));
  return texts.some((text) => text.trim() === value.trim() || parts.some((part) => text.includes(part)));
}

/** On one line of plain ASCII, as it goes into comments. */
function quoted(key: string): string {
  return JSON.stringify(key).replace(/[^ -~]/g, '?');
}
