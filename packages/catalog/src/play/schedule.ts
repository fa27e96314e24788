const FORM = 'must be a cron expression of five fields, such as "0 3 * * *", or a name such as @daily';

/** What is wrong with a schedule, as the end of a sentence. */
export async function scheduleFault(schedule: string): Promise<string | undefined> {
  // The library also takes seconds, fills in missing fields, and picks a new random time for H on each parse.
  if (!/^(?:@\w+|\S+(?: +\S+){4})$/.test(schedule) || /(?<![a-z])H(?![a-z])|^@secondly/i.test(schedule)) return FORM;
  const { CronExpressionParser } = await import('cron-parser');
  try {
    CronExpressionParser.parse(schedule, { tz: 'UTC' }).next();
    return undefined;
  } catch {
    return `is out of range or never comes; it ${FORM}`;
  }
}
