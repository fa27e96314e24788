import { form, head, objectName, strictMap } from '@tenantry/catalog';
import * as z from 'zod';

/** No path and no `file:`, which would read the machine that Tenantry runs on, and no password. */
const REMOTE =
  /^(?:(?:https?:\/\/|ssh:\/\/(?:\w[\w.-]*@)?)(?:\w[\w.-]*|\[[\da-fA-F:]+\])(?::\d+)?\/|\w[\w.-]*@\w[\w.-]*:)[\w~/][\w.~%+/-]*$/;
const REMOTE_RULE = 'must be https://host/path, ssh://user@host/path or user@host:path, with no password';
const REF = /^(?![-+/.])(?!.*(?:\.\.|\/[/.]|@\{|\.lock(?:\/|$)|[/.]$))[^\s~^:?*[\\]+$/;
const REF_RULE = 'must be a name that git allows';
const COMMIT = /^[0-9a-f]{40}$/;
const COMMIT_RULE = 'must be all 40 digits of a commit';
const PATH = /^(?!\/)(?!(?:.*\/)?\.\.(?:\/|$)).+$/;
const PATH_RULE = 'must be a directory of that repository, such as deploy';

function text(pattern: RegExp, rule: string): z.ZodString {
  return z.string().regex(pattern, rule).meta(form(pattern, rule));
}

const SourceSpec = strictMap({
  repo: text(REMOTE, REMOTE_RULE).describe("The URL of the team's repository, over HTTP(S) or SSH."),
  branch: text(REF, REF_RULE).optional().describe("The branch to follow. By default, the remote's default branch."),
  tag: text(REF, REF_RULE).optional().describe('A tag to follow instead.'),
  commit: text(COMMIT, COMMIT_RULE).optional().describe('A commit to stay at instead.'),
  path: text(PATH, PATH_RULE).optional().describe("The directory to read. By default, the repository's root."),
  secretRef: strictMap({ name: objectName.describe("A Secret in the tenant's admin namespace.") })
    .optional()
    .describe('The login: `username` and `password`, or `identity` and `known_hosts` for SSH.'),
}).refine(
  ({ branch, tag, commit }) => [branch, tag, commit].filter(Boolean).length <= 1,
  'must have only one of branch, tag and commit',
);

export const SourceDocument = strictMap({ ...head, spec: SourceSpec });
