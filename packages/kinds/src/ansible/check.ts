import { type Ansible, packContent, type PackedContent, type Problem } from '@tenantry/ansible';
import {
  type AnsibleContent,
  type AnsibleRelease,
  type Diagnostic,
  digestOf,
  redact,
  type Unit,
  UnreachableError,
  warningAt,
} from '@tenantry/model';
import {
  type ResolvedUnit,
  settleAll,
  type Snapshot,
  treeOf,
  type UnitKind,
  withDiagnostics,
  withFindings,
} from '@tenantry/pipeline';

export interface CheckTask {
  unit: string;
  content: PackedContent;
  lint: boolean;
}

export interface ContentCheck {
  key: string;
  problems: Problem[];
}

export interface CheckCache {
  get(keys: string[]): Promise<(ContentCheck | undefined)[]>;
  set(checks: ContentCheck[]): Promise<void>;
}

/** Ansible's own checks, which run code from the content: never give it that of a pull request. */
export async function checkContent(ansible: Ansible, task: CheckTask, cache?: CheckCache): Promise<Problem[]> {
  const { content, lint } = task;
  const version = await ansible.version(content.release);
  const key = digestOf([content, lint, version]);
  const [cached] = (await cache?.get([key])) ?? [];
  if (cached) return cached.problems;
  const { problems } = await ansible.check(content, { lint });
  // An error may be the machine's, such as a collection that is not installed yet.
  if (problems.every(({ severity }) => severity === 'warning')) await cache?.set([{ key, problems }]);
  return problems;
}

export function diagnosticsFrom(
  unit: Unit,
  problems: readonly Problem[],
  hidden: readonly string[] = [],
): Diagnostic[] {
  return problems.map(({ severity, code, message, source }) => {
    return { ...(source ?? unit.source), severity, code, message: redact(message, hidden) };
  });
}

/** For `tenantry check --ansible`: adds what Ansible finds to the plays and watches that are sound so far. */
export async function checkWithAnsible(
  snapshot: Snapshot,
  units: readonly ResolvedUnit[],
  ansible: Ansible,
): Promise<readonly ResolvedUnit[]> {
  const sound = new Set(units.filter((resolved) => !resolved.blockingReason && contentsOf(resolved).length > 0));
  const unchecked = new Map<ResolvedUnit, Diagnostic>();
  const releaseOf = (resolved: ResolvedUnit): AnsibleRelease | undefined => contentsOf(resolved)[0]?.release;
  for (const release of new Set([...sound].map(releaseOf))) {
    const users = [...sound].filter((resolved) => releaseOf(resolved) === release);
    await ansible.version(release).catch((error: unknown) => {
      if (!(error instanceof UnreachableError)) throw error;
      for (const user of users) sound.delete(user);
      for (const first of users.slice(0, 1)) unchecked.set(first, noAnsible(first.unit, error));
    });
  }

  const lint = snapshot.catalog.instance?.plays.lint ?? false;
  const checks = new Map<string, Promise<Problem[]>>();
  async function problemsOf(unit: Unit, content: AnsibleContent): Promise<Problem[]> {
    const packed = await packContent(treeOf(snapshot, unit), content);
    const key = digestOf(packed);
    const check = checks.get(key) ?? checkContent(ansible, { unit: unit.id, content: packed, lint });
    checks.set(key, check);
    return check;
  }
  return settleAll(
    units.map(async (resolved) => {
      const warning = unchecked.get(resolved);
      if (!sound.has(resolved)) return warning ? withDiagnostics(resolved, [warning]) : resolved;
      const { unit, kind } = resolved;
      const problems = await settleAll(contentsOf(resolved).map((content) => problemsOf(unit, content)));
      return withFindings(resolved, diagnosticsFrom(unit, problems.flat(), kind.hiddenValuesOf?.(unit)), {
        lasting: true,
      });
    }),
  );
}

export function noAnsible({ source }: Unit, cause: Error): Diagnostic {
  return warningAt(source, 'no-ansible', `this machine cannot run it: ${cause.message}`);
}

export function contentsOf({
  kind,
  unit,
}: {
  kind: Pick<UnitKind, 'type' | 'ansibleContentsOf'>;
  unit: Unit;
}): AnsibleContent[] {
  return kind.ansibleContentsOf?.(unit) ?? [];
}
