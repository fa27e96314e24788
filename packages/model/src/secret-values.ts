import { isJsonObject, type Json, textAt, valueAt } from './json.ts';
import { isSecret, type KubeObject } from './object.ts';
import { isRoute } from './route.ts';

/** Whatever lies under such a key may be secret. */
const SUSPECT_KEY = /pass(?:word|wd|phrase)?$|password|pwd|secret|token|credential|private|auth|key$|keys$|dsn|cert$/i;
/** The value of such a key is a credential itself, where that of `tlsSecret` or `auth.username` is a name. */
const CREDENTIAL_KEY =
  /(?:pass(?:word|wd|phrase)|pwd|token|(?:api|access|secret|private)[-_]?key|(?:^|client[-_]?)secret)$/i;
const URL_PASSWORD = /:\/\/[^/:@\s]*:([^/\s]+)@/g;

/** The texts and numbers in secret data, as they could turn up in a message. */
export function leavesOf(value: Json | undefined): string[] {
  if (value === undefined || value === null || typeof value === 'boolean') return [];
  return typeof value === 'object' ? Object.values(value).flatMap(leavesOf) : [String(value)];
}

/** Every value of a Secret, as written and decoded, or a Route's private key. Empty for other kinds. */
export function secretValuesOf(object: KubeObject): string[] {
  if (isRoute(object)) return leavesOf(valueAt(object, 'spec', 'tls', 'key'));
  if (!isSecret(object)) return [];
  const encoded = leavesOf(valueAt(object, 'data'));
  return [...encoded, ...encoded.map(decoded), ...leavesOf(valueAt(object, 'stringData'))];
}

/** What may be secret among values or variables. For a program's own words, where hiding too much costs little. */
export function secretsAmong(value: Json | undefined): string[] {
  return collect(value, false, (key, inherited) => inherited || SUSPECT_KEY.test(key));
}

/** The part of `secretsAmong` that is sure enough to be hidden from a diff as well. */
export function credentialsAmong(value: Json | undefined): string[] {
  return collect(value, false, (key) => CREDENTIAL_KEY.test(key));
}

/** By its key, as a variable of such a name, in a Secret, or in a URL. */
function collect(
  value: Json | undefined,
  secret: boolean,
  tells: (key: string, inherited: boolean) => boolean,
): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => collect(item, secret, tells));
  if (isJsonObject(value)) {
    return Object.entries(value).flatMap(([key, child]) => {
      if (value.kind === 'Secret' && (key === 'data' || key === 'stringData')) return collect(child, true, () => true);
      const name = key === 'value' ? (textAt(value, 'name') ?? key) : key;
      return collect(child, tells(name, secret), tells);
    });
  }
  const [text] = leavesOf(value);
  if (text === undefined) return [];
  if (!secret) return [...text.matchAll(URL_PASSWORD)].map(([, password = '']) => password);
  // Go prints a large number with an exponent, and a chart may decode text before it fails.
  return [text, typeof value === 'number' ? value.toExponential().replace(/e\+(\d)$/, 'e+0$1') : decoded(text)];
}

function decoded(base64: string): string {
  return Buffer.from(base64, 'base64').toString();
}
