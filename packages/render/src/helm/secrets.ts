import { isJsonObject, type Json, textAt } from '@tenantry/model';

const SECRET_KEY = /pass(?:word|wd|phrase)?$|password|pwd|secret|token|credential|private|auth|key$|keys$|dsn|cert$/i;
const URL_PASSWORD = /:\/\/[^/:@\s]*:([^/\s]+)@/g;

/** What looks secret among a chart's values: by its key, as a variable of such a name, in a Secret, or in a URL. */
export function secretsAmong(value: Json | undefined, secret = false): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => secretsAmong(item, secret));
  if (isJsonObject(value)) {
    return Object.entries(value).flatMap(([key, child]) => {
      const secretData = value.kind === 'Secret' && (key === 'data' || key === 'stringData');
      const secretVariable = key === 'value' && SECRET_KEY.test(textAt(value, 'name') ?? '');
      return secretsAmong(child, secret || secretData || secretVariable || SECRET_KEY.test(key));
    });
  }
  if (value === undefined || value === null || typeof value === 'boolean') return [];
  const text = String(value);
  if (!secret) return [...text.matchAll(URL_PASSWORD)].map(([, password = '']) => password);
  // Go prints a large number with an exponent, and a chart may decode text before it fails.
  if (typeof value === 'number') return [text, value.toExponential().replace(/e\+(\d)$/, 'e+0$1')];
  return [text, Buffer.from(text, 'base64').toString()];
}
