import { isJsonObject, type Json, type JsonObject, textAt, valueAt } from '@tenantry/model';
import { failed, type Health, numberAt, progressing } from './rule.ts';
import { tellsOfAbsence, tellsOfFailure, tellsOfWork, wordsOf } from './wording.ts';

const STATE_FIELD = /\b(?:phase|state|status|health|result|compliant)$/;
const MAIN_STATE_FIELD = /^(?:(?:current|overall) )?(?:phase|state|status)$|\bhealth(?: status)?$/;
const FLAG = /^(?:is )?(?:ready|healthy|available|ready to use|synced|valid|applied|reconciled)$/;
const BAD_FLAG = /^(?:is |has )?(?:failed|degraded|errors?)$/;
const ERROR_FIELD = /\berrors?$|\b(?:err|error|failure) (?:message|msg|reason|description)$/;
const TALLY_FIELD = /\b(?:ready|available|healthy|replicas)\b/;
const MESSAGE_FIELD = /\b(?:message|reason)$/;
/** What has been is no news of the present, and Crossplane's `atProvider` mirrors another system's fields. */
const IGNORED =
  /^(?:last (?:phase|state|status|applied)|previous|prev|desired|target|at provider)\b|\b(?:history|conditions)$/;
const EXPLANATIONS = ['message', 'reason', 'errorMessage', 'error', 'description', 'phaseReason', 'statusMessage'];
const AT_REST = /^(?:suspended|hibernated)$/i;
const DEEPEST = 3;

/**
 * All that the plain fields of a status have against it. Where a condition sums the object up as well, only its main
 * phase or health can still speak against that.
 */
export function fieldFindings(status: Json | undefined, isSummedUpAsWell: boolean): Health[] {
  if (!isJsonObject(status)) return [];
  const fields = fieldsIn(status, []);
  const main = fields.filter(({ path }) => MAIN_STATE_FIELD.test(wordsOf(path.join(' '))));
  const findings = main.flatMap((field) => stateFinding(field) ?? []);
  if (isSummedUpAsWell) return findings;

  const isMainWell = main.length > 0 && findings.length === 0;
  const isAtRest = fields.some(
    ({ name, value }) => STATE_FIELD.test(name) && typeof value === 'string' && AT_REST.test(value),
  );
  const others = fields.filter((field) => !main.includes(field)).flatMap((field) => findingOf(field) ?? []);
  // A part that is idle or switched off often reads as pending for ever.
  const counted = isMainWell || isAtRest ? others.filter(({ status }) => status === 'failed') : others;
  return [...findings, ...counted, ...replicaFindings(status), ...messageFindings(fields)];
}

interface Field {
  path: readonly string[];
  /** The words of its own name. */
  name: string;
  value: Json | undefined;
  parent: JsonObject;
}

function fieldsIn(parent: JsonObject, above: readonly string[]): Field[] {
  return Object.entries(parent).flatMap(([key, value]): Field[] => {
    const [path, name] = [[...above, key], wordsOf(key)];
    if (IGNORED.test(name)) return [];
    // A list may be one of past runs, so only one of statuses is read.
    const parts = Array.isArray(value) && /\b(?:status(?:es)?|components)$/.test(name) ? value : [value];
    const inner = path.length < DEEPEST ? parts.filter(isJsonObject).flatMap((part) => fieldsIn(part, path)) : [];
    return [{ path, name, value, parent }, ...inner];
  });
}

function findingOf(field: Field): Health | undefined {
  const { path, name, value, parent } = field;
  if (STATE_FIELD.test(name)) return stateFinding(field);
  if (TALLY_FIELD.test(name) && isShort(value)) return progressing(`${path.join('.')} is ${value}`);
  if (path.length > 1) return undefined;
  if (FLAG.test(name) && (value === false || (typeof value === 'string' && value.toLowerCase() === 'false')))
    return progressing(explained(`${path.join('.')} is false`, parent));
  if (BAD_FLAG.test(name) && value === true) return failed(explained(`${path.join('.')} is true`, parent));
  if (!ERROR_FIELD.test(name)) return undefined;
  const error = Array.isArray(value) ? value[0] : value;
  const text = typeof error === 'string' ? error : textAt(error, 'message');
  return text ? failed(text) : undefined;
}

/** As in `1/3`. */
function isShort(tally: Json | undefined): tally is string {
  const [, there, wanted] = (typeof tally === 'string' && /^(\d+) ?\/ ?(\d+)$/.exec(tally)) || [];
  return Number(there) < Number(wanted);
}

function stateFinding({ path, value, parent }: Field): Health | undefined {
  if (typeof value !== 'string') return undefined;
  const message = explained(`${path.join('.')} is ${value}`, parent);
  if (tellsOfFailure(value)) return failed(message);
  const isUnsettled = /^unknown$|\bnot (?!required|needed|applicable|enabled|configured|paused)/.test(wordsOf(value));
  return isUnsettled || tellsOfWork(value) || tellsOfAbsence(value) ? progressing(message) : undefined;
}

/** Some operators report nothing but a line of text, or that and a number whose meaning only they know. */
function messageFindings(fields: readonly Field[]): Health[] {
  if (fields.some(({ name, value }) => STATE_FIELD.test(name) && typeof value !== 'number')) return [];
  return fields.flatMap(({ path, name, value }) =>
    path.length === 1 && MESSAGE_FIELD.test(name) && typeof value === 'string' && tellsOfFailure(value)
      ? failed(value)
      : [],
  );
}

function replicaFindings(status: JsonObject): Health[] {
  const wanted = numberAt(status, 'replicas') ?? numberAt(status, 'desiredNumberScheduled');
  const ready =
    numberAt(status, 'readyReplicas') ?? numberAt(status, 'availableReplicas') ?? numberAt(status, 'numberReady');
  if (wanted === undefined || ready === undefined || ready >= wanted) return [];
  return [progressing(`${ready} of ${wanted} replicas are ready`)];
}

/** Adds the operator's own words, from beside the field. */
export function explained(finding: string, parent: Json | undefined): string {
  const words = EXPLANATIONS.map((field) => [valueAt(parent, field)].flat()[0]).find(
    (text) => typeof text === 'string' && text.trim() !== '',
  );
  return typeof words === 'string' ? `${finding}: ${words.trim()}` : finding;
}
