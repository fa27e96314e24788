import { isJsonObject, type Json, valueAt } from './json.ts';
import { isSecret, type KubeObject } from './object.ts';
import { isRoute } from './route.ts';

/** Shorter values would match ordinary words and numbers all over a message. */
const SHORTEST_SECRET = 4;

/** Hides each secret in `text`, be it plain, base64, JSON-escaped or URL-encoded. */
export function redact(text: string, secrets: Iterable<string>): string {
  return redactor(secrets)(text);
}

/** `redact`, for many texts. */
export function redactor(secrets: Iterable<string>): (text: string) => string {
  const forms = [...secrets]
    .flatMap((secret) => [secret, ...secret.split(/\r?\n/)])
    .filter((secret) => secret.trim().length >= SHORTEST_SECRET)
    .flatMap((secret) => {
      const bytes = Buffer.from(secret);
      const escaped = JSON.stringify(secret).slice(1, -1);
      return [secret, bytes.toString('base64').replace(/=+$/, ''), escaped, encodeURIComponent(bytes.toString())];
    });
  const longestFirst = [...new Set(forms)].sort((left, right) => right.length - left.length);
  return (text) => longestFirst.reduce((result, form) => result.replaceAll(form, '***'), text);
}

/** Every value of a Secret, as written and decoded, or a Route's private key. Empty for other kinds. */
export function secretValuesOf(object: KubeObject): string[] {
  if (isRoute(object)) return leavesOf(valueAt(object, 'spec', 'tls', 'key'));
  if (!isSecret(object)) return [];
  const encoded = leavesOf(valueAt(object, 'data'));
  const decoded = encoded.map((value) => Buffer.from(value, 'base64').toString());
  return [...encoded, ...decoded, ...leavesOf(valueAt(object, 'stringData'))];
}

function leavesOf(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(leavesOf);
  if (isJsonObject(value)) return Object.values(value).flatMap(leavesOf);
  return value === undefined || value === null ? [] : [String(value)];
}
