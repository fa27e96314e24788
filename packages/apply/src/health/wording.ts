/** What the words in a condition's type or reason, or in a phase, say. Operators share a small vocabulary. */

const FAILURE = anyOf(`
  fail(?:ed|ure|ures|ing)?(?!\\sover) err(?:ors?|ored)? exception fatal invalid degraded unhealthy broken stalled terminal red
  reject(?:ed|ion) refused denied forbidden unauthorized aborted cancell?ed unrecoverable misconfigured unsupported faulted
  crash(?:ed|ing)? back\\s?off timeout timed\\sout exceeded expired lost cannot unable could\\snot non\\s?compliant
  conflict(?:ed)? unschedulable violations?`);

const WORK = anyOf(`
  pending progressing in\\s?progress reconciling waiting queued creating provisioning initiali[sz]ing starting deploying
  installing updating upgrading applying configuring scaling expanding resizing migrating restarting restoring recovering
  bootstrapping preparing building processing issuing syncing connecting promoting finali[sz]ing rolling stopping
  deleting terminating retrying`);

const ABSENCE = anyOf(`
  not\\s?(?:ready|available|healthy|synced|reconciled|running|found) unready unavailable unreachable missing offline
  disconnected (?<!scaled\\s|shut\\s)down out\\sof\\ssync yellow warn(?:ing)? partial(?:ly)?`);

function anyOf(patterns: string): RegExp {
  return new RegExp(`(?<!\\b(?:no|not|without|on|0) )\\b(?:${patterns.trim().split(/\s+/).join('|')})\\b`);
}

/** `ACK.ResourceSynced` and `HEALTH_ERR` as lower-case words. */
export function wordsOf(text: string): string {
  return text
    .slice(0, 200)
    .replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, ' ')
    .replace(/[^a-z\d]+/gi, ' ')
    .trim()
    .toLowerCase();
}

export function tellsOfFailure(text: string): boolean {
  return FAILURE.test(wordsOf(text));
}

export function tellsOfWork(text: string): boolean {
  return WORK.test(wordsOf(text));
}

/** Something is not there, and may or may not come by itself. */
export function tellsOfAbsence(text: string): boolean {
  return ABSENCE.test(wordsOf(text));
}
