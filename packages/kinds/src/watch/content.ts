import { posix } from 'node:path';
import { type Diagnostic, errorAt, type SourceLocation, valueAt, warningAt } from '@tenantry/model';
import type { Analysis } from '@tenantry/playbook';
import type { Contents } from '../ansible/contents.ts';
import { release } from '../ansible/release.ts';
import type { WatchEntry } from './parse.ts';
import { Content, Home } from './schema.ts';

export type WatchContent = Pick<Analysis, 'content' | 'diagnostics'> &
  Partial<Pick<Analysis, 'variables' | 'environment' | 'home'>>;

/** The paths from the repository's root of what the entry wants in HOME. */
export async function readHome(
  entry: WatchEntry,
  contents: Contents,
): Promise<{ home: string[]; errors: Diagnostic[] }> {
  const { value, locate } = entry.document;
  const [home, errors]: [string[], Diagnostic[]] = [[], []];
  for (const [index, written] of (Home.safeParse(value).data?.home ?? []).entries()) {
    const at = locate(['home', index]);
    const { path, kind } = await contents.find(at, written);
    const isDoubled = home.some((other) => posix.basename(other) === posix.basename(path));
    if (!kind)
      errors.push(errorAt(at, 'invalid-watch', 'this path of home is not in the repository; paths start at this file'));
    else if (isDoubled) errors.push(errorAt(at, 'invalid-watch', 'two paths of home end in the same name; rename one'));
    else home.push(path);
  }
  return { home, errors };
}

/** `/opt/ansible` is the image's HOME, so what the content names there is in the run's too. The entry's own paths win. */
export function withNamedHome(home: readonly string[], ...contents: (WatchContent | undefined)[]): string[] {
  const named = new Set(contents.flatMap((content) => [...(content?.home ?? [])]));
  const taken = new Set(home.map((path) => posix.basename(path)));
  return [...home, ...[...named].filter((path) => !taken.has(posix.basename(path)))];
}

/** What the entry, or its finalizer, runs. Undefined if it names nothing. */
export async function readContent(
  entry: WatchEntry,
  within: string[],
  contents: Contents,
  home: readonly string[],
): Promise<WatchContent | undefined> {
  const { value, locate } = entry.document;
  const { playbook, role } = Content.safeParse(valueAt(value, ...within)).data ?? {};
  const [field, name] = playbook ? (['playbook', playbook] as const) : (['role', role] as const);
  if (!name) return undefined;
  const at = locate([...within, field]);
  const diagnostics: Diagnostic[] = [];
  if (playbook && role) {
    diagnostics.push(
      warningAt(locate([...within, 'role']), 'unused-field', 'role is not run, as playbook is set; remove one'),
    );
  }

  const path = await search(contents, at, name, field);
  const written = valueAt(entry.written, ...within, field);
  const subject = typeof written === 'string' ? `${field} "${written}"` : `the ${field}`;
  const code = field === 'role' ? 'missing-role' : 'missing-playbook';
  const missing = errorAt(at, code, `${subject} is not in the repository; paths start at this file`);
  if (path === undefined && field === 'playbook') return { diagnostics: [...diagnostics, missing] };

  const requirements = await contents.find(at, 'requirements.yml');
  const analysis = await contents.analyse({
    at,
    alsoUses: home,
    imageHome: posix.dirname(at.file),
    release: release.safeParse(valueAt(value, 'ansible')).data ?? 'sdk',
    requirements: requirements.kind === 'file' ? requirements.path : undefined,
    // A role that is not here may be in a collection, or among the requirements.
    ...(field === 'role' ? { role: path ?? name } : { playbook: path ?? name, locate: () => at }),
  });
  // The check's own message would quote a name that came from the environment.
  const isSecretName = path === undefined && written !== name;
  const found = analysis.diagnostics.map((each) => (isSecretName && each.code === missing.code ? missing : each));
  return { ...analysis, diagnostics: [...diagnostics, ...found] };
}

/** Gives a path that starts with `./`. An image holds a copy of the project, so an absolute path ends in a relative one. */
async function search(
  contents: Contents,
  at: SourceLocation,
  name: string,
  field: 'playbook' | 'role',
): Promise<string | undefined> {
  const steps = name.split('/').filter(Boolean);
  let candidates = field === 'role' ? [`roles/${name}`, name] : [name];
  if (name.startsWith('/')) candidates = steps.map((_, index) => steps.slice(index).join('/'));
  for (const candidate of candidates) {
    const { kind } = await contents.find(at, candidate);
    if (kind === (field === 'role' ? 'directory' : 'file')) return `./${candidate}`;
  }
  return undefined;
}
