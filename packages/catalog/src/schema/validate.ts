import {
  type Diagnostic,
  didYouMean,
  errorAt,
  isJsonObject,
  type JsonObject,
  valueAt,
  type YamlDocument,
} from '@tenantry/model';
import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';

const TYPE_NAMES: Partial<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map',
  record: 'a map',
};

/** Users' own data, kept as it is: zod's maps would drop a key named `__proto__`. */
export const dataMap = z.custom<JsonObject>(isJsonObject, 'must be a map').meta({ type: 'object' });

/** Tells a JSON Schema the form that a refinement checks. Editors show the rule in place of the pattern. */
export function form(pattern: RegExp | string, rule: string): z.GlobalMeta {
  return { pattern: typeof pattern === 'string' ? pattern : pattern.source, patternErrorMessage: `It ${rule}.` };
}

/** A map that refuses other keys. Its issue carries the keys it knows, which zod leaves out, for `validate`. */
export function strictMap<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape).filter((key) => !isRefused(shape[key]));
  return z.strictObject(shape, { error: ({ code }) => (code === 'unrecognized_keys' ? known.join(', ') : undefined) });
}

/** A key that gets its own explanation, and is never suggested. */
export function refusedKey(reason: string): z.ZodOptional<z.ZodNever> {
  return z
    .never({ error: reason })
    .meta({ deprecationMessage: `This key ${reason}`, doNotSuggest: true })
    .optional();
}

function isRefused(schema: unknown): boolean {
  return schema instanceof z.ZodOptional && schema.unwrap() instanceof z.ZodNever;
}

/**
 * Checks a document, and gives each issue its line. A schema's own messages continue a sentence that starts with the
 * field's path, as in "must be a duration". None quotes a value.
 */
export function validate<Value>(
  schema: z.ZodType<Value>,
  document: YamlDocument,
  code: string,
): { value: Value | undefined; diagnostics: Diagnostic[] } {
  const result = schema.safeParse(document.value, { error: describeIssue });
  const diagnostics = (result.error?.issues ?? []).flatMap((issue) => {
    const path = issue.path.filter((step) => typeof step !== 'symbol');
    const field = toDotPath(path);
    if (issue.code === 'unrecognized_keys') {
      return issue.keys.map((key) => {
        const advice = didYouMean(key, issue.message.split(', ')) || `; the keys are ${issue.message}`;
        const message = `unknown key "${key}"${field && ` in ${field}`}${advice}`;
        return errorAt(document.locate([...path, key]), 'unknown-key', message);
      });
    }
    const fault = valueAt(document.value, ...path) === undefined ? 'is missing' : issue.message;
    return errorAt(document.locate(path), code, `${field || 'the document'} ${fault}`);
  });
  return { value: result.data, diagnostics };
}

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_value') return `must be ${issue.values.map(String).join(' or ')}`;
  if (issue.code !== 'invalid_type') return undefined;
  const quotable = issue.expected === 'string' && ['number', 'bigint', 'boolean'].includes(typeof issue.input);
  return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}${quotable ? '; quote it' : ''}`;
}

export type JsonSchema = z.core.JSONSchema.BaseSchema;
