export const SCHEDULE_FORM = /^(?:@\w+|\S+(?: +\S+){4})$/;
export const SCHEDULE_RULE = 'must be a cron expression of five fields, such as "0 3 * * *", or a name such as @daily';

/** What is wrong with a schedule, as the end of a sentence. */
export async function scheduleFault(schedule: string): Promise<string | undefined> {
  // The library also takes seconds, fills in missing fields, and picks a new random time for H on each parse.
  if (!SCHEDULE_FORM.test(schedule) || /(?<![a-z])H(?![a-z])|^@secondly/i.test(schedule)) return SCHEDULE_RULE;
  const { CronExpressionParser } = await import('cron-parser');
  try {
    CronExpressionParser.parse(schedule, { tz: 'UTC' }).next();
    return undefined;
  } catch {
    return `is out of range or never comes; it ${SCHEDULE_RULE}`;
  }
}
