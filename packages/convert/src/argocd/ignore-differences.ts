import {
  describeFieldPath,
  groupOf,
  type Json,
  type JsonObject,
  listAt,
  parseFieldPaths,
  textAt,
} from '@tenantry/model';
import type { Findings, Origin } from '../findings.ts';
import { ignoreFieldsPatch } from '../patches.ts';
import { GROUP, KINDS, nameOf } from './definitions.ts';
import { matchesText } from './globs.ts';
import { scalarAt } from './part.ts';
import { optionsOf } from './sync-policy.ts';

const KEYS = ['group', 'kind', 'name', 'namespace'] as const;
const JQ_STEP =
  /\s*(?:\|\s*)?(?:\.(\w+)|\.?\[\s*"([^"]+)"\s*\]|\."([^"]+)"|\.?\[(\d*)\](?:\??\s*\|\s*select\(\s*\.(\w+)\s*==\s*"([^"\]]*)"\s*\))?)\??/gy;
/** The server's own, and maps that also hold Tenantry's marks. What git does not set in them is left alone anyway. */
const NEEDLESS =
  /^(?:status\b|metadata\.(?:generation|managedFields|resourceVersion)\b|metadata(?:\.(?:labels|annotations))?$)/;

/** `*` stands for any. */
type Target = Record<(typeof KEYS)[number], string>;

export interface Ignored {
  target: Target;
  fields: string[];
}

export function ignoredBy(findings: Findings, origin: Origin, application: JsonObject): Ignored[] {
  const rules = listAt(application, 'spec', 'ignoreDifferences').flatMap((entry, index) => {
    const [group = '', kind = '', name, namespace] = KEYS.map((key) => textAt(entry, key));
    if (group === GROUP && KINDS.includes(kind)) return [];
    const read = (key: string, parse: (text: string) => string | undefined): string[] =>
      listAt(entry, key).flatMap((written, at) => {
        const field = parse(scalarAt(written) ?? '');
        const message =
          'this is no plain path; name the fields in the annotation tenantry.dev/ignore-fields, or git wins them';
        if (field === undefined) findings.edit(origin, ['spec', 'ignoreDifferences', index, key, at], message);
        return field ?? [];
      });
    const fields = [...read('jsonPointers', fromPointer), ...read('jqPathExpressions', fromJq)].filter(
      (field) => !NEEDLESS.test(field),
    );
    return fields.length > 0 ? { target: { group, kind, name: name || '*', namespace: namespace || '*' }, fields } : [];
  });
  if (rules.length > 0 && !optionsOf(application).includes('RespectIgnoreDifferences=true'))
    findings.note(
      origin,
      ['spec', 'ignoreDifferences'],
      'an ignored field is set only when its object is created, as with RespectIgnoreDifferences=true',
    );
  return rules;
}

/**
 * An object has one annotation, which the last patch sets. So narrower targets come later, with the fields of all rules
 * that cover them, and two rules that overlap get a patch for what they share.
 */
export function ignoringPatches(
  rules: readonly Ignored[],
  namespace: string,
  objects: readonly JsonObject[] | undefined,
): JsonObject[] {
  const targets = new Map<string, Target>();
  for (const { target } of rules)
    for (const each of [target, ...[...targets.values()].flatMap((other) => overlapOf(target, other) ?? [])])
      targets.set(KEYS.map((key) => each[key]).join(' '), each);
  const covering = (target: Target): Ignored[] => rules.filter((rule) => covers(rule.target, target));
  return [...targets.values()]
    .filter((target) => objects?.some((object) => covers(target, targetOf(object, namespace))) ?? true)
    .sort((left, right) => covering(left).length - covering(right).length)
    .map((target) => {
      // A patch sees an object before it is given the Release's namespace.
      const said = KEYS.filter(
        (key) => !['*', ''].includes(target[key]) && !(key === 'namespace' && target[key] === namespace),
      );
      const selector =
        said.length > 0 ? Object.fromEntries(said.map((key) => [key, target[key].replaceAll('*', '.*')])) : undefined;
      return ignoreFieldsPatch([...new Set(covering(target).flatMap(({ fields }) => fields))], selector);
    });
}

function covers(wide: Target, narrow: Target): boolean {
  return KEYS.every((key) => matchesText(wide[key], narrow[key]));
}

function overlapOf(left: Target, right: Target): Target | undefined {
  const narrower = Object.fromEntries(
    KEYS.map((key) => [key, matchesText(left[key], right[key]) ? right[key] : left[key]]),
  ) as Target;
  return covers(right, narrower) ? narrower : undefined;
}

function targetOf(object: Json, namespace: string): Target {
  const group = groupOf(textAt(object, 'apiVersion') ?? '');
  return {
    group,
    kind: textAt(object, 'kind') ?? '',
    name: nameOf(object),
    namespace: textAt(object, 'metadata', 'namespace') ?? namespace,
  };
}

function fromPointer(pointer: string): string | undefined {
  const paths = pointer.startsWith('/') ? parseFieldPaths(pointer) : undefined;
  return paths?.length === 1
    ? describeFieldPath((paths[0] ?? []).map((step) => (/^\d+$/.test(step) ? Number(step) : step)))
    : undefined;
}

/** Keys, `[]`, `[0]`, and `[] | select(.key == "value")`. */
function fromJq(written: string): string | undefined {
  const expression = written.trim();
  if (!expression || expression.replace(JQ_STEP, '') !== '' || expression.includes(',')) return undefined;
  const steps = [...expression.matchAll(JQ_STEP)].map(([, word, bracketed, quoted, index, key, value]) => {
    if (index === undefined) return describeFieldPath(['', word ?? bracketed ?? quoted ?? '']).slice('[""]'.length);
    return key === undefined ? `[${index || '*'}]` : `[${key}=${value ?? ''}]`;
  });
  return steps.join('').replace(/^\./, '');
}
