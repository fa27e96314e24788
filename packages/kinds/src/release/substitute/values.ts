import type { Vars } from '@tenantry/catalog';
import { didYouMean, isJsonObject, type Json, type ValuePath } from '@tenantry/model';

export interface Fault {
  path: ValuePath;
  /** The text that is at fault, up to its closing brace. */
  reference: string;
  code: string;
  message: string;
}

export interface Substitution {
  vars: Vars;
  report: (fault: Fault) => void;
  /** Text that is left as it is. */
  skips?: (text: string, path: ValuePath) => boolean;
  /** The field of an object that the value at a path ends up in, if that is another. It decides the type. */
  fieldOf?: (path: ValuePath) => ValuePath;
}

/**
 * `$${` is the escape. Any other `${` is meant to be a reference, and `REFERENCE` tells whether it is one.
 * References nest three deep.
 */
export const OPENING = /\$\$\{|\$\{(?:\$\{(?:\$\{[^{}\n]*\}|[^{}\n])*\}|[^{}\n])*\}?/g;
const REFERENCE = /^\$\{([A-Za-z_]\w*)(?::?[=-](.*))?\}$/;
const TYPED_DEFAULT = /^(?:true|false|0|-?[1-9]\d{0,14})$/;
/** Where Kubernetes takes only text, by the keys on the way. */
const TEXT_FIELD =
  /(?:^|\n)(?:(?:labels|annotations|matchLabels|nodeSelector|selector|args|command)\n.*|env\n\d+\nvalue|matchExpressions\n\d+\nvalues\n\d+)$|^(?:data|stringData|parameters)\n.*$/;
const AS_TEXT = 'write $${ for a literal ${';

/** The vars that a reference and its defaults name. A default may read otherwise in a file than in its object. */
export function namesIn(reference: string): string[] {
  const inDefaults = Array.from(reference.slice(1).matchAll(/\$\{(\w+)/g), ([, name = '']) => name);
  return [/\w+/.exec(reference)?.[0] ?? '', ...inDefaults];
}

/**
 * Replaces references in text that is parsed already, so no var can add a key, an item or a document. What has no
 * reference stays the same object.
 */
export function substitute<Value extends Json>(value: Value, substitution: Substitution): Value {
  return visit(value, [], substitution) as Value;
}

function visit(value: Json, path: ValuePath, substitution: Substitution): Json {
  if (typeof value === 'string') return value.includes('${') ? inText(value, path, substitution) : value;
  if (Array.isArray(value)) {
    const items = value.map((item, index) => visit(item, [...path, index], substitution));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value).map(([key, child = null]) => {
    return [inKey(key, path, substitution), visit(child, [...path, key], substitution)] as const;
  });
  return entries.every(([key, child]) => child === value[key]) ? value : Object.fromEntries(entries);
}

function inKey(key: string, path: ValuePath, { report }: Substitution): string {
  return key.replace(OPENING, (reference) => {
    if (reference === '$${') return '${';
    const message = `a var cannot be part of a key; use an override, or ${AS_TEXT}`;
    report({ path: [...path, key], reference, code: 'invalid-substitution', message });
    return reference;
  });
}

function inText(text: string, path: ValuePath, { vars, report, skips, fieldOf }: Substitution): Json {
  if (skips?.(text, path)) return text;
  function valueOf(reference: string): string | number | boolean {
    if (reference === '$${') return '${';
    const [, name, fallback] = REFERENCE.exec(reference) ?? [];
    if (name === undefined || reference.split('{').length !== reference.split('}').length) {
      const message = `only \${name} and \${name:=default} are substituted; ${AS_TEXT}`;
      report({ path, reference, code: 'invalid-substitution', message });
      return reference;
    }
    const value = vars.get(name);
    // As in a shell, the colon makes the default count for an empty value too.
    const isSet = value !== undefined && !(value === '' && reference.startsWith(`\${${name}:`));
    if (isSet) return value;
    if (fallback?.includes('${')) return replaceIn(fallback);
    if (fallback !== undefined) return TYPED_DEFAULT.test(fallback) ? (JSON.parse(fallback) as number) : fallback;
    const advice = didYouMean(name, vars.keys()) || `; add it, or ${AS_TEXT}`;
    report({ path, reference, code: 'unknown-var', message: `vars in tenantry.yaml has no "${name}"${advice}` });
    return reference;
  }
  function replaceIn(part: string): string | number | boolean {
    const isWhole = part.match(OPENING)?.[0] === part && !TEXT_FIELD.test((fieldOf?.(path) ?? path).join('\n'));
    return isWhole ? valueOf(part) : part.replace(OPENING, (reference) => String(valueOf(reference)));
  }
  return replaceIn(text);
}
