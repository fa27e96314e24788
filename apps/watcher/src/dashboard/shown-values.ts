import { credentialsAmong, groupOf, isSuspectKey, OWN_GROUP, redactor, TENANT_GROUP } from '@tenantry/model';
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type Scalar } from 'yaml';

/** What lies below such a key is handed to a program, and can be anything. */
const PAYLOAD_KEY =
  /^(?:(?:string|binary)?data|values?|vars|param(?:eter)?s|env|args|command|annotations|config)$|headers$/i;
const CLOSED_KIND = /secret|list$|template/i;
const IDENTITY = /^(?:apiVersion|kind|group|version|role|metadata\.name(?:space)?)$/;
/** In a Release or a Play. All else that has fields below `spec` is values, variables or a playbook. */
const OWN_FIELD = /^(?:metadata\..*|spec\.(?:[^.]+|(?:chart|valuesFrom|varsFrom|serviceAccount)\.[^.]+))$/;

const NAME = /^[\w./<-]{1,253}$/;
const WORDS = /^[\w ./:@*,+~^<>-]{0,200}$/;
/** A login in a URL, or a long run of letters with a digit, as tokens and keys have. */
const LIKE_A_CREDENTIAL = /:.*@|(?=[a-z]*\d)[a-z\d]{16}|[\da-f]{8}(?:-[\da-f]{4}){3}/i;

/** Where a key, a value or an alias is written. */
export interface Span {
  start: number;
  end: number;
  isShown: boolean;
}

interface Leaf {
  range: readonly number[];
  text: string;
  role: 'key' | 'value' | 'other';
  /** The keys above it, without the indexes of lists. */
  path: readonly string[];
  /** An alias can put it anywhere. */
  isAnchored: boolean;
}

/** Keys are names, and show. A value shows only in a kind and a field that hold no secret, and if it looks like none. */
export function spansOf(document: Document, secrets: readonly string[]): Span[] {
  const leaves = [...leavesOf(document.contents, [], false)];
  const isOpen = openFieldsOf(document);
  const values = leaves.filter(({ role }) => role === 'value');
  // A password is hidden wherever else it stands.
  const credentials = credentialsAmong(values.map(({ path, text }) => ({ [path.at(-1) ?? '']: text })));
  const hide = redactor([...secrets, ...credentials]);

  function isShown({ text, role, path, isAnchored }: Leaf): boolean {
    if (role === 'value' && /^(?:true|false)$/.test(text)) return true;
    if (role === 'other' || LIKE_A_CREDENTIAL.test(text) || hide(text) !== text) return false;
    if (role === 'key') return NAME.test(text);
    if (isAnchored || !WORDS.test(text)) return false;
    const field = path.join('.');
    if (IDENTITY.test(field) || field.startsWith(`metadata.annotations.${OWN_GROUP}/`)) return true;
    return isOpen(field) && !path.some((key) => PAYLOAD_KEY.test(key) || isSuspectKey(key));
  }
  return leaves
    .map((leaf) => ({ start: leaf.range[0] ?? 0, end: leaf.range[1] ?? 0, isShown: isShown(leaf) }))
    .filter(({ start, end }) => start < end);
}

/** What another project's kind holds in which field is not known, nor what a file of values or tasks does. */
function openFieldsOf(document: Document): (field: string) => boolean {
  const [apiVersion, kind] = [document.get('apiVersion'), document.get('kind')];
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') return () => false;
  if (CLOSED_KIND.test(kind) || document.has('sops')) return () => false;
  const group = groupOf(apiVersion);
  if (group === OWN_GROUP) return (field) => OWN_FIELD.test(field);
  const isKnown =
    group === TENANT_GROUP || !group.includes('.') || /^(?:networking|rbac\.authorization)\.k8s\.io$/.test(group);
  return () => isKnown;
}

/** In the order of the text. */
function* leavesOf(node: unknown, path: readonly string[], isBelowAnchor: boolean): Generator<Leaf> {
  if (!isNode(node)) return;
  const isAnchored = isBelowAnchor || (!isAlias(node) && node.anchor !== undefined);
  if (isSeq(node)) {
    for (const item of node.items) yield* leavesOf(item, path, isAnchored);
  } else if (isMap(node)) {
    for (const { key, value } of node.items) {
      // A key with no value may be a value that lacks a space or a quote, as in `{password:hunter2}`.
      const isName =
        isPlain(key) && isNode(value) && !(isScalar(value) && value.source === '' && value.type === 'PLAIN');
      if (isName) yield { range: key.range ?? [], text: String(key.value), role: 'key', path, isAnchored };
      else yield* unreadable(key);
      yield* isName ? leavesOf(value, [...path, String(key.value)], isAnchored) : unreadable(value);
    }
  } else if (isPlain(node)) {
    yield { range: node.range ?? [], text: String(node.value), role: 'value', path, isAnchored };
  } else {
    yield* unreadable(node);
  }
}

function* unreadable(node: unknown): Generator<Leaf> {
  if (isNode(node)) yield { range: node.range ?? [], text: '', role: 'other', path: [], isAnchored: false };
}

/** A block is a file within the file, and its header can hold a comment. */
function isPlain(node: unknown): node is Scalar {
  return isScalar(node) && node.type !== 'BLOCK_LITERAL' && node.type !== 'BLOCK_FOLDED';
}
