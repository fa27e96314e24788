import { type AnsibleFacts, hasAnsible, inspectAnsible, needsNoDownload } from '@tenantry/ansible';
import {
  type AnsibleNeed,
  type AnsibleRelease,
  type Diagnostic,
  type Environment,
  UnreachableError,
  warningAt,
} from '@tenantry/model';
import type { ResolvedUnit } from '@tenantry/pipeline';
import { contentsOf, noAnsible } from './check.ts';

/**
 * For `tenantry check`: what this machine's Ansible lacks for the content that needs a certain release, as every watch
 * does. It runs nothing of the content. A machine with no Ansible at all is not meant to run any.
 */
export async function installationWarnings(units: readonly ResolvedUnit[], env: Environment): Promise<Diagnostic[]> {
  const users = units.flatMap((resolved) => contentsOf(resolved).map((content) => ({ ...content, resolved })));
  const releases = new Set(users.flatMap(({ release }) => release ?? []));
  if (releases.size === 0 || !hasAnsible(env)) return [];

  async function warningsFor(release: AnsibleRelease): Promise<Diagnostic[]> {
    const own = users.filter((each) => each.release === release);
    try {
      const facts = await inspectAnsible(env, undefined, release);
      // Each requirements file needs its own edit.
      const keyOf = ({ name, required, at }: AnsibleNeed): string => (required ? `${name} ${at.file}` : name);
      const needs = new Map(own.flatMap((each) => each.needs ?? []).map((need) => [keyOf(need), need]));
      return [...needs.values()].flatMap((need) => warningOf(need, facts) ?? []);
    } catch (error) {
      if (!(error instanceof UnreachableError)) throw error;
      return own.slice(0, 1).map(({ resolved }) => noAnsible(resolved.unit, error));
    }
  }
  return (await Promise.all([...releases].map(warningsFor))).flat();
}

function warningOf({ type, name, at, required }: AnsibleNeed, facts: AnsibleFacts): Diagnostic | undefined {
  if (type === 'library') {
    if (facts.libraries.has(name)) return undefined;
    const message = `this needs the Python package ${name}; run "${facts.python} -m pip install ${name}"`;
    return warningAt(at, 'missing-library', message);
  }
  const installed = facts.collectionVersion(name);
  if (installed === undefined && needsNoDownload(name, required)) return undefined;
  if (required === undefined) {
    if (installed !== undefined) return undefined;
    return warningAt(at, 'missing-collection', `the collection ${name} is not installed; add it to requirements.yml`);
  }
  const [, pinned] = /^(?:==)?(\d[\w.+-]*)$/.exec(required) ?? [];
  if (installed !== undefined && installed === (pinned ?? installed)) return undefined;
  const standIn = installed ?? (needsNoDownload(name) ? "Tenantry's own" : undefined);
  const advice = `install it beside Ansible${standIn ? `, or remove this entry to use ${standIn}` : ''}`;
  const message = `${name}${pinned ? ` ${pinned}` : ''} is not installed, so the first run downloads it; where Galaxy is out of reach, ${advice}`;
  return warningAt(at, 'missing-collection', message);
}
