import picomatch from 'picomatch';
import * as z from 'zod';
import { allowedHost, chart } from '../chart/reference.ts';
import { dnsLabel, duration } from '../schema/fields.ts';
import { dataMap, form, strictMap } from '../schema/validate.ts';
import { freeze, rollout } from './rollout-schema.ts';
import { vars } from './vars.ts';

const path = z.string().min(1, 'cannot be empty');

const glob = path
  .meta(form(/^[^!/]/, 'cannot start with "!" or "/"'))
  .refine((text) => !text.startsWith('!'), 'cannot start with "!"; list what to leave out')
  .refine((text) => !text.startsWith('/'), 'cannot start with "/"; it is relative to tenantry.yaml')
  .transform((text) => text.replace(/^(?:\.\/)+(?=.)/, '').replace(/(?<=.)\/$/, ''))
  .refine((text) => text === '' || isGlob(text), 'is not a valid glob');

const expression = z.string('must be an expression in CEL, as text').trim().min(1, 'cannot be empty');

const healthCheck = strictMap({
  apiVersion: z
    .string()
    .regex(/^(?:[a-z0-9.-]+\/)?v\d[a-z0-9]*$/, 'must be a group and a version, such as example.org/v1')
    .describe('Of the kind. The rule holds for all its versions.'),
  kind: z.string().min(1, 'cannot be empty').describe('The kind that the rule is for.'),
  inProgress: expression.optional().describe('In CEL: true while an object is on its way. It is asked first.'),
  failed: expression.optional().describe('In CEL: true if it has failed. It is asked second.'),
  current: expression.describe('In CEL: true once it is healthy.'),
});

export const SettingsFile = strictMap({
  name: dnsLabel.describe('Keys the records in the cluster and the status branch, so keep it once you have applied.'),
  include: z.array(path).nullish().describe('Further directories to read, relative to this file.'),
  exclude: z.array(glob).nullish().describe('Globs of files and directories to leave out.'),
  watches: z
    .array(path)
    .nullish()
    .describe("Watches files of any name. Of an operator's repository that holds one, nothing else is applied."),
  vars: vars.nullish().describe('What ${name} stands for, in a Release that has substitute: true.'),
  overrides: z
    .record(z.string(), dataMap.nullable())
    .nullish()
    .describe("By a unit's id or flavor/NAME, what is merged over that definition's spec in this instance."),
  tenants: strictMap({
    chart: chart.optional().describe('A chart to use in place of the built-in one: a directory, or a remote chart.'),
  })
    .nullish()
    .describe('How tenants are rendered.'),
  charts: strictMap({
    allowHosts: z
      .array(allowedHost)
      .nullish()
      .describe('Further hosts that a preview may pull charts from. Teams may too, with the login.'),
  })
    .nullish()
    .describe('Where charts may come from.'),
  prune: strictMap({
    grace: duration.optional().describe('How long a deletion waits when git could not undo it. Default: 24h.'),
    confirmAbove: z
      .int('must be a whole number')
      .min(0, 'cannot be negative')
      .optional()
      .describe('Removing more units than this needs confirmation. Default: 10.'),
  })
    .nullish()
    .describe('How what leaves git is deleted.'),
  pullRequests: strictMap({
    autoMerge: z
      .boolean('must be true or false')
      .optional()
      .describe('Merge a pull request once its review is complete. Default: false.'),
    mergeMethod: z
      .enum(['merge', 'squash', 'rebase'], 'must be merge, squash or rebase')
      .optional()
      .describe('How it is merged. Default: merge.'),
  })
    .nullish()
    .describe('What the service does with pull requests.'),
  plays: strictMap({
    lint: z.boolean('must be true or false').optional().describe('Also check them with ansible-lint. Default: false.'),
  })
    .nullish()
    .describe('How plays and watches are checked.'),
  rollback: strictMap({
    onFailure: z
      .enum(['none', 'pull-request'], 'must be none or pull-request')
      .optional()
      .describe('With pull-request, the commit gets a revert pull request. Default: none.'),
    after: duration.optional().describe('How long to wait before opening it, or before a wave halts. Default: 10m.'),
  })
    .nullish()
    .describe('What follows a commit whose units fail or stay unhealthy.'),
  rollout: rollout.nullish().describe('How a change that reaches several units or instances goes out.'),
  freeze: z.array(freeze).nullish().describe('Times at which changes, deletions and plays wait.'),
  health: z.array(healthCheck).nullish().describe('Your own rules for when objects of a kind are healthy.'),
  drift: z
    .enum(['heal', 'report'], 'must be heal or report')
    .optional()
    .describe('With report, drift is recorded and not put back. Default: heal.'),
  teams: path.optional().describe('A directory in which each tenant has one of its own, confined to its namespace.'),
});

function isGlob(text: string): boolean {
  try {
    picomatch(text, { strictBrackets: true });
    return true;
  } catch {
    return false;
  }
}
