import { type Json, parseJson, textAt, valueAt } from '@tenantry/model';
import { searchPath } from './environment.ts';
import { directoriesWith } from './installation.ts';
import { errorOf, tidy } from './messages.ts';
import type { Job, Prepared } from './prepare.ts';
import { runProgram } from './process.ts';
import type { Problem } from './types.ts';
import type { Workspace } from './workspace.ts';

/** The rules that mean Ansible could not load a file. */
const FATAL_RULE = /^(syntax-check|load-failure|parser-error)/;

/** Findings in installed roles and collections are left out, as the repository cannot mend them. */
export async function lintContent({ content, workspace }: Job, { env, launcher }: Prepared): Promise<Problem[]> {
  const { entry } = content;
  let target = workspace.playbook;
  if (entry.type === 'collection-playbook') return [];
  if (entry.type === 'role') {
    if ('name' in entry.role) return [];
    target = workspace.inProject(entry.role.path);
  }
  const args = ['--offline', '--nocolor', '--format', 'codeclimate', '--project-dir', workspace.project, target];
  // ansible-lint works only with the Ansible that it was installed with, which may not be the content's.
  const [bin] = directoriesWith('ansible-lint', env.PATH);
  const [ownBin] = directoriesWith('ansible-playbook', env.PATH);
  const PATH = searchPath(bin, env.PATH);
  const isOtherAnsible = directoriesWith('ansible-playbook', PATH)[0] !== ownBin;
  const command = { program: 'ansible-lint', args, cwd: workspace.project, env: { ...env, PATH } };
  const exit = await runProgram(launcher, command);
  const findings = parseFindings(exit.stdout);
  if (findings) return findings.flatMap((finding) => problemOf(finding, workspace, isOtherAnsible) ?? []);
  if (exit.code === 0) return [];
  const message = tidy(`ansible-lint did not finish. ${errorOf(exit, workspace).message}`, workspace);
  return [{ severity: 'warning', code: 'ansible-unchecked', message }];
}

function parseFindings(text: string): Json[] | undefined {
  try {
    const findings = parseJson(text);
    return Array.isArray(findings) ? findings : undefined;
  } catch {
    return undefined;
  }
}

function problemOf(finding: Json, workspace: Workspace, isOtherAnsible: boolean): Problem | undefined {
  const location = valueAt(finding, 'location');
  const line = valueAt(location, 'positions', 'begin', 'line') ?? valueAt(location, 'lines', 'begin');
  const column = valueAt(location, 'positions', 'begin', 'column');
  const source = workspace.locate(textAt(location, 'path') ?? '', Number(line) || 1, Number(column) || 1);
  if (!source) return undefined;
  const rule = textAt(finding, 'check_name') ?? '';
  const description = textAt(finding, 'description') ?? '';
  return {
    severity: FATAL_RULE.test(rule) && !isOtherAnsible && !description.includes('is undefined') ? 'error' : 'warning',
    code: 'ansible-lint',
    message: tidy(`${rule}: ${description}`, workspace),
    source,
  };
}
