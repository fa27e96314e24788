import { isJsonObject, type Json } from '@tenantry/model';

/** Changes every text in a value, keys included. */
export function mapTexts<Value extends Json | undefined>(value: Value, map: (text: string) => string): Value {
  if (typeof value === 'string') return map(value) as Value;
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, map)) as Value;
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [map(key), mapTexts(child, map)])) as Value;
}
