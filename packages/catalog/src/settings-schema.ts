import { DNS_LABEL_RULE, isDnsLabel, parseDuration } from '@tenantry/model';
import picomatch from 'picomatch';
import * as z from 'zod';
import { allowedHost, chart } from './chart/reference.ts';
import { strictMap } from './validate.ts';

const DURATION_RULE = 'must be a duration such as 0s, 30m, 24h or 7d';

const path = z.string().min(1, 'cannot be empty');

const glob = path
  .refine((text) => !text.startsWith('!'), 'cannot start with "!"; list what to leave out')
  .refine((text) => !text.startsWith('/'), 'cannot start with "/"; it is relative to tenantry.yaml')
  .transform((text) => text.replace(/^(?:\.\/)+(?=.)/, '').replace(/(?<=.)\/$/, ''))
  .refine((text) => text === '' || isGlob(text), 'is not a valid glob');

export const duration = z
  .union([z.string(), z.number()], DURATION_RULE)
  .transform((text) => parseDuration(String(text)))
  .pipe(z.number(DURATION_RULE));

export const SettingsFile = strictMap({
  name: z.string().refine(isDnsLabel, `must be ${DNS_LABEL_RULE}`),
  include: z.array(path).nullish(),
  exclude: z.array(glob).nullish(),
  tenants: strictMap({ chart: chart.optional() }).nullish(),
  charts: strictMap({ allowHosts: z.array(allowedHost).nullish() }).nullish(),
  prune: strictMap({
    grace: duration.optional(),
    confirmAbove: z.int('must be a whole number').min(0, 'cannot be negative').optional(),
  }).nullish(),
  pullRequests: strictMap({
    autoMerge: z.boolean('must be true or false').optional(),
    mergeMethod: z.enum(['merge', 'squash', 'rebase'], 'must be merge, squash or rebase').optional(),
  }).nullish(),
  plays: strictMap({ lint: z.boolean('must be true or false').optional() }).nullish(),
  rollback: strictMap({
    onFailure: z.enum(['none', 'pull-request'], 'must be none or pull-request').optional(),
    after: duration.optional(),
  }).nullish(),
  drift: z.enum(['heal', 'report'], 'must be heal or report').optional(),
  teams: path.optional(),
});

function isGlob(text: string): boolean {
  try {
    picomatch(text, { strictBrackets: true });
    return true;
  } catch {
    return false;
  }
}
