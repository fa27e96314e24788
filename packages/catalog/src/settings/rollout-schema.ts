import { didYouMean, type Wave } from '@tenantry/model';
import * as z from 'zod';
import { dnsLabel, duration } from '../schema/fields.ts';
import { SCHEDULE_FORM, SCHEDULE_RULE } from '../schema/schedule.ts';
import { form, strictMap } from '../schema/validate.ts';

const SHARE = /^(?:100|[1-9]\d?)%$/;
const API_PATH = /\/api\/v1(?:\/query(?:_range)?)?\/?(?:\?|$)/;
const WAVE_RULE = 'must be a count such as 3, a share such as 10%, or labels such as {selector: {canary: "yes"}}';
const LABEL_RULE = 'must be text: write the labels right below selector, as in {selector: {canary: "yes"}}';
const CHECK_RULE = 'must have either play or prometheus';

const selector = strictMap({
  selector: z
    // A wrong type would make the union of waves tell only of its forms.
    .record(
      z.string(),
      z
        .unknown()
        .refine((value) => typeof value === 'string', {
          error: ({ input }) => (typeof input === 'object' && input !== null ? LABEL_RULE : 'must be text; quote it'),
        })
        .meta({ type: 'string' }) as z.ZodType<string>,
    )
    .refine((labels) => Object.keys(labels).length > 0, 'must name a label')
    .describe("Labels that a unit's definition must all have."),
});

const wave = z
  .union([z.int(WAVE_RULE).min(1, WAVE_RULE), z.string().regex(SHARE, WAVE_RULE), selector], WAVE_RULE)
  .transform((each): Wave => {
    if (typeof each === 'number') return { count: each };
    return typeof each === 'string' ? { percent: parseInt(each) } : each;
  });

const check = strictMap({
  play: z
    .string()
    .regex(/^play\/.+$/, 'must be the id of a play, such as play/smoke-test')
    .optional()
    .describe('A play that must succeed at the end of each soak.'),
  prometheus: strictMap({
    url: z
      .string()
      .refine(isPlainUrl, 'must be an http or https URL with no login, such as http://prometheus.monitoring:9090')
      .refine((url) => !API_PATH.test(url), "must be the server's address alone; remove /api/v1 and what follows")
      .describe('Of the Prometheus server, as the watcher reaches it.'),
    query: z.string().trim().min(1, 'cannot be empty').describe('In PromQL.'),
  })
    .optional()
    .describe('A query that must stay empty throughout each soak.'),
}).refine(({ play, prometheus }) => (play === undefined) !== (prometheus === undefined), CHECK_RULE);

export const rollout = strictMap({
  after: z.array(dnsLabel).nullish().describe('Instances that get a shared change first.'),
  waves: z
    .array(wave)
    .nullish()
    .describe('Each takes units by their labels, a count or a share. What is left goes last. Default: all at once.'),
  soak: duration.optional().describe('How long each wave, the last included, must stay healthy. Default: 0s.'),
  checks: z.array(check).nullish().describe('What each wave must pass as well.'),
});

export const freeze = strictMap({
  schedule: z.string().trim().meta(form(SCHEDULE_FORM, SCHEDULE_RULE)).describe('When it begins, in cron.'),
  duration: duration.refine((ms) => ms > 0, 'must be longer than 0s').describe('How long it lasts.'),
  timeZone: z
    .string()
    .refine(isTimeZone, { error: ({ input }) => `must be a time zone${adviceOnZone(String(input))}` })
    .optional()
    .describe('Of the schedule. Default: UTC.'),
  except: z.array(z.string()).nullish().describe('The ids of units that it does not hold.'),
});

function isPlainUrl(text: string): boolean {
  const url = URL.parse(text);
  return url !== null && /^https?:$/.test(url.protocol) && url.username + url.password === '';
}

function adviceOnZone(written: string): string {
  const zones = Intl.supportedValuesOf('timeZone');
  const ofCity = zones.find((zone) => zone.toLowerCase().endsWith(`/${written.toLowerCase().replaceAll(' ', '_')}`));
  return ofCity ? `; did you mean "${ofCity}"?` : didYouMean(written, zones) || ' such as Europe/Berlin';
}

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
    return true;
  } catch {
    return false;
  }
}
