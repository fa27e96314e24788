import { type KubeObject, listAt } from '@tenantry/model';
import {
  awaitingController,
  type Condition,
  conditionsIn,
  failed,
  type Health,
  isBehind,
  progressing,
} from './rule.ts';
import { tellsOfAbsence, tellsOfFailure, tellsOfWork, wordsOf } from './wording.ts';

/** These sum up the others, so that a part which is switched off does not count. */
const SUMMARIES = ['Ready', 'Available', 'Healthy'];
/** When false, the controller has refused the spec. */
const VALIDATIONS = ['Accepted', 'Admitted', 'ResolvedRefs', 'Valid'];
const REQUIRED = [...SUMMARIES, ...VALIDATIONS, 'Programmed', 'Synced', 'Reconciled', 'Succeeded'];
const GOOD_ENDING =
  /\b(?:ready|available|healthy|synced|synchronized|reconciled|succeeded|success|successful|completed?|valid|validated|accepted|installed|deployed|established|initialized|provisioned|applied|compliant)$/;

/** The Ansible Operator SDK and Tenantry's watches keep `Running` true after a run, with another message than these. */
const ANSIBLE_RUNS = ['Running reconciliation', 'A run is under way'];

/** Gateway API reports once more for each listener, and for each thing that a route or policy attaches to. */
const NESTED_REPORTS = ['parents', 'ancestors', 'listeners'];

/** All that an object's conditions have against it. */
export function conditionFindings(object: KubeObject): Health[] {
  const reports = [object.status, ...NESTED_REPORTS.flatMap((field) => listAt(object, 'status', field))];
  return reports.map(latestConditionsIn).flatMap((conditions) =>
    conditions.flatMap((condition) => {
      const finding = findingOf(condition, conditions);
      const counts = finding ?? REQUIRED.includes(condition.type);
      return counts && isBehind(object, condition.observedGeneration) ? awaitingController() : (finding ?? []);
    }),
  );
}

export function isSummedUpAsWell(object: KubeObject): boolean {
  return hasGoodSummary(latestConditionsIn(object.status));
}

/** Some operators append to the list, and leave the earlier entries in it. */
function latestConditionsIn(status: KubeObject['status']): Condition[] {
  const latest = [...new Map(conditionsIn(status).map((condition) => [condition.type, condition])).values()];
  return latest.filter(({ type }) => type !== '');
}

function hasGoodSummary(conditions: readonly Condition[]): boolean {
  return conditions.some(({ type, status }) => SUMMARIES.includes(type) && status === 'True');
}

function findingOf(condition: Condition, all: readonly Condition[]): Health | undefined {
  const { type, status, reason, explanation } = condition;
  if (REQUIRED.includes(type)) return status === 'True' ? undefined : unmet(condition);
  if (status === 'True' && type.startsWith('Partially') && !hasGoodSummary(all)) return progressing(explanation);
  const isGoodWhenTrue = GOOD_ENDING.test(wordsOf(type)) && !/\b(?:not|non)\b/.test(wordsOf(type));
  if (status === 'True' && !isGoodWhenTrue) return raised(condition, all);
  const isEnd = status === 'True' ? /^Completed?$/.test(type) : type === 'Progressing';
  if (isEnd && tellsOfFailure(reason)) return failed(explanation);
  if (status !== 'False' || isMinor(condition) || tellsOfFailure(type) || tellsOfAbsence(type)) return undefined;
  if (hasGoodSummary(all)) return isGoodWhenTrue && tellsOfFailure(reason) ? failed(explanation) : undefined;
  if (tellsOfFailure(reason || explanation)) return failed(explanation);
  const isSwitchedOff = /\b(?:disabled|skipped|not (?:required|needed|configured|enabled))\b/.test(wordsOf(reason));
  // `UpgradeAvailable` is news, and no requirement.
  const isNews = /^(?:update|upgrade|new) .*available$/.test(wordsOf(type));
  return isGoodWhenTrue && !isSwitchedOff && !isNews ? progressing(explanation) : undefined;
}

function unmet({ type, status, reason, severity, explanation }: Condition): Health {
  const isRefusal = VALIDATIONS.includes(type) && !tellsOfWork(reason);
  // Cluster API grades its conditions.
  const isFailure = severity ? severity === 'Error' : isRefusal || tellsOfFailure(reason);
  return status === 'False' && isFailure ? failed(explanation) : progressing(explanation);
}

/** For a true condition whose type is not a good one. */
function raised(condition: Condition, all: readonly Condition[]): Health | undefined {
  const { type, reason, explanation } = condition;
  if (isMinor(condition)) return undefined;
  if (tellsOfFailure(type)) return failed(explanation);
  if (tellsOfAbsence(type)) return tellsOfFailure(reason) ? failed(explanation) : progressing(explanation);
  if (type === 'Running' && ANSIBLE_RUNS.includes(explanation)) return progressing(explanation);
  // As on a Deployment, `Progressing` may stay true once all is done.
  const isDone =
    GOOD_ENDING.test(wordsOf(reason)) || all.some((other) => other.type === 'Ready' && other.status === 'True');
  const isWork = tellsOfWork(/(?:in )?\w+$/.exec(wordsOf(type))?.[0] ?? '');
  return type === 'Reconciling' || (isWork && !isDone) ? progressing(explanation) : undefined;
}

function isMinor({ type, severity }: Condition): boolean {
  return ['Info', 'Warning'].includes(severity) || /\bwarnings?\b/.test(wordsOf(type));
}
