import { type Json, RBAC_GROUP, stringifyJson, textAt } from '@tenantry/model';
import type { FieldChange, Step } from './fields.ts';
import { name, prose } from './names.ts';

const LONGEST_INLINE = 80;
const QUANTITY = /^\d[\d.]{0,5}[a-z]{0,2}$/i;

/** Beginnings of paths that go without saying, or that have a word of their own. The first match counts. */
const PREFIXES = [
  { steps: ['metadata', 'labels'], word: 'label ' },
  { steps: ['metadata', 'annotations'], word: 'annotation ' },
  { steps: ['data'], word: 'key ' },
  { steps: ['stringData'], word: 'key ' },
  { steps: ['spec', 'hard'], word: '' },
  { steps: ['spec', 'template', 'spec'], word: '' },
  { steps: ['spec'], word: '' },
];

type Rewrite = (text: string) => string;

/** `pods 10 -> 20`. A value that is secret or long is left to the diff. */
export function fieldWords({ path, before, after, member }: FieldChange, secret: boolean, general: Rewrite): string {
  const field = fieldName(path, general);
  const hidden = secret && (path[0] === 'data' || path[0] === 'stringData');
  const quoted = before !== undefined && after !== undefined && typeof before !== typeof after;
  const [old, next] = [before, after].map((value) => (hidden ? undefined : valueWords(value, quoted, general)));
  if (member)
    return `${field} ${after === undefined ? 'loses' : 'gains'} ${old ?? next ?? itemWords(before ?? after, general)}`;
  if (before === undefined) return next ? `${field} set to ${next}` : `${field} added`;
  if (after === undefined) return old ? `${field} removed (was ${old})` : `${field} removed`;
  return old && next ? `${field} ${old} -> ${next}` : `${field} changed`;
}

function fieldName(path: readonly Step[], general: Rewrite): string {
  const prefix = PREFIXES.find(
    ({ steps }) => typeof path[steps.length] === 'string' && steps.every((step, index) => step === path[index]),
  );
  const steps = path
    .slice(prefix?.steps.length)
    .map((step) => (typeof step === 'string' ? `.${step}` : `[${step.item}]`));
  const text = general(steps.join('').slice(1));
  return prefix?.word ? prefix.word + name(text) : prose(text);
}

function valueWords(value: Json | undefined, quoted: boolean, general: Rewrite): string | undefined {
  if (value === undefined) return undefined;
  const [kind, own] = [textAt(value, 'kind'), textAt(value, 'name')];
  if (kind && own && textAt(value, 'apiGroup') === RBAC_GROUP) return name(general(`${kind} ${own}`));
  if (typeof value === 'string' && value.trim().includes('\n')) return undefined;
  const text = general(typeof value === 'string' && !quoted && value === value.trim() ? value : stringifyJson(value));
  if (text.length > LONGEST_INLINE) return undefined;
  return QUANTITY.test(text) ? text : name(text);
}

function itemWords(item: Json | undefined, general: Rewrite): string {
  const own = textAt(item, 'name');
  return own === undefined ? 'an item' : name(general(own));
}
