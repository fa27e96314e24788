import {
  type Diagnostic,
  errorAt,
  isJsonObject,
  memoized,
  plainWordAt,
  type SourceLocation,
  valueAt,
  type YamlDocument,
} from '@tenantry/model';
import * as z from 'zod';

type Var = string | number | boolean;
export type Vars = ReadonlyMap<string, Var>;

const NAME = /^[A-Za-z_]\w*$/;
const NAME_RULE = 'must be a name of letters, digits and "_" that starts with no digit';
const NONE: Vars = new Map();

export const vars = z.record(
  z.string().regex(NAME),
  z.union([z.string(), z.number(), z.boolean()], 'must be text, a number, or true or false; write "" for none'),
  { error: ({ code }) => (code === 'invalid_key' ? NAME_RULE : undefined) },
);

/** The same object while the file does not change. */
export const varsIn = memoized((settings: YamlDocument | undefined): Vars => {
  const written = valueAt(settings?.value, 'vars');
  if (!isJsonObject(written)) return NONE;
  return new Map(Object.entries(written).map(([name, value]) => [name, vars.valueType.safeParse(value).data ?? '']));
});

export function changedVarErrors(settings: YamlDocument, text: string): Diagnostic[] {
  return [...varsIn(settings)].flatMap((entry) => {
    const at = settings.locate(['vars', entry[0]]);
    const fault = changedVarFault(entry, at, text);
    return fault ? errorAt(at, 'invalid-settings', fault) : [];
  });
}

/** A var may end up within text, so YAML must not have changed it, as it does `1.10`, `007` and `no`. */
export function changedVarFault([name, value]: [string, Var], at: SourceLocation, text: string): string | undefined {
  if (typeof value === 'string') return undefined;
  if (plainWordAt(text, at).toLowerCase() === String(value)) return undefined;
  return `vars.${name} is read as ${String(value)}; write that, or quote it to keep it as text`;
}
