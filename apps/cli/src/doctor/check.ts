import { formatDuration, messageOf } from '@tenantry/model';

export interface CheckResult<Found = unknown> {
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  message: string;
  /** Every warning and failure has one. */
  fix?: string;
  /** For the checks that build on this one. */
  found?: Found;
}

export interface Check<Found = unknown> extends CheckResult<Found> {
  name: string;
}

/** Never rejects, outlasts its time or tells a secret. `fix` is for a failure that names none of its own. */
export type Checker = <Found = never>(
  name: string,
  fix: string,
  work: (signal: AbortSignal) => CheckResult<Found> | Promise<CheckResult<Found>>,
) => Promise<Check<Found>>;

/** What a check needs has failed in an earlier one. */
class Skipped extends Error {
  override readonly name = 'Skipped';
}

export function foundBy<Found>({ name, found }: Check<Found>): Found {
  if (found === undefined) throw new Skipped(`needs ${name}`);
  return found;
}

export function createChecker(timeoutMs: number, stopping: AbortSignal, hide: (text: string) => string): Checker {
  return async (name, fix, work) => {
    const deadline = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const timeUp = new Promise<never>((_resolve, reject) => {
      timer = setTimeout(() => {
        reject(new Error(`no answer in ${formatDuration(timeoutMs)}; ${fix}, or raise --timeout`));
        deadline.abort();
      }, timeoutMs);
    });
    try {
      const checkResult = await Promise.race([work(AbortSignal.any([deadline.signal, stopping])), timeUp]);
      return {
        name,
        ...checkResult,
        message: hide(checkResult.message),
        fix: checkResult.fix && hide(checkResult.fix),
      };
    } catch (error) {
      if (error instanceof Skipped) return { name, status: 'skipped', message: error.message };
      return { name, ...failureOf(hide(messageOf(error)), fix) };
    } finally {
      clearTimeout(timer);
    }
  };
}

/** Our errors give the cause and then what to do, after a semicolon or as a sentence of its own. */
function failureOf(text: string, fallback: string): CheckResult<never> {
  const [, message = text, fix = fallback] = /^(.+?)(?:; |\. (?=(?:Check|Install|Set) ))(.+)$/s.exec(text) ?? [];
  return { status: 'failed', message, fix };
}

export function ok<Found = never>(message: string, found?: Found): CheckResult<Found> {
  return { status: 'ok', message, found };
}

export function warning(message: string, fix: string): CheckResult<never> {
  return { status: 'warning', message, fix };
}

export function failed(message: string, fix: string): CheckResult<never> {
  return { status: 'failed', message, fix };
}

export function skipped(message: string): CheckResult<never> {
  return { status: 'skipped', message };
}

export function versionIn(text: string): string | undefined {
  return /\d+(\.\d+)+/.exec(text)?.[0];
}

/** `1.34.3` against `1.25`, whatever stands around the numbers. */
export function isOlder(version: string, least: string): boolean {
  return (versionIn(version) ?? least).localeCompare(least, 'en', { numeric: true }) < 0;
}

/** The lack of a tool counts only as far as the repository uses it. `used` is undefined when that is not known. */
export function unlessUnused<Found>(check: Check<Found>, used: boolean | undefined, purpose: string): Check<Found> {
  const { name, status, message } = check;
  if (status !== 'failed') return check;
  if (used) return { ...check, message: `${message}, and it is needed for ${purpose}` };
  if (used === undefined) return { ...check, status: 'warning', message: `${message}; only ${purpose} need it` };
  return { name, ...skipped(`${message}, but the repository has no ${purpose}`) };
}
