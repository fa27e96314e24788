import { type AnsibleFacts, inspectAnsible, requireSandbox } from '@tenantry/ansible';
import { KINDS } from '@tenantry/commands';
import { type AnsibleRelease, type Catalog } from '@tenantry/model';
import { type Check, failed, ok, unlessUnused, type CheckResult, warning } from './check.ts';
import type { Visit } from './visit.ts';

const CLOSED_SINCE_ABI = { 'truncate files': 3, 'signal other processes': 6, 'connect to Unix sockets': 9 };
/** What kubernetes.core imports. */
const LIBRARIES = ['kubernetes', 'jsonpatch'];

export async function checkAnsible(visit: Visit, catalogs: readonly Catalog[] | undefined): Promise<Check[]> {
  const { flags, env, has, check } = visit;
  const ofUnits = catalogs
    ?.flatMap(({ units }) => [...units.values()])
    .map((unit) => KINDS.find(({ type }) => type === unit.type)?.ansibleContentsOf?.(unit));
  // A worker that is told to take Ansible's queues has no other use.
  const used = flags.queues === undefined ? ofUnits?.some(Boolean) : true;
  const ansible = await checkInstallation(visit, 'ansible');
  const { found } = ansible;
  if (!found) return [unlessUnused(ansible, used, 'plays and watches')];

  const landlock = await check('landlock', 'use Linux 5.13 or later', () => {
    requireSandbox(found, env);
    return landlockResult(found);
  });
  const checks: Check[] = [ansible, unlessUnused(landlock, used, 'plays and watches'), ...clientChecks(found, '')];
  const contents = ofUnits?.flatMap((each) => each ?? []);
  const isWanted = (release: AnsibleRelease): boolean | undefined => contents?.some((each) => each.release === release);
  // Without a repository to tell, a watch may come.
  const releases = (['sdk', 'current'] as const).filter((release) => isWanted(release) ?? release === 'sdk');
  for (const release of releases) {
    const own = await checkInstallation(visit, `ansible-${release}`, release);
    checks.push(unlessUnused(own, isWanted(release), 'watches'));
    if (own.found && own.found.python !== found.python) checks.push(...clientChecks(own.found, `-${release}`));
  }
  if (has('check') && catalogs?.some(({ instance }) => instance?.plays.lint)) {
    const fix = 'install it, for example with "pip install ansible-lint"';
    const checkResult = found.hasLint ? ok('on PATH') : failed('not on PATH, and tenantry.yaml has plays.lint', fix);
    checks.push({ name: 'ansible-lint', ...checkResult });
  }
  return checks;
}

function checkInstallation(
  { env, check }: Visit,
  name: string,
  release?: AnsibleRelease,
): Promise<Check<AnsibleFacts>> {
  return check(name, 'check that "ansible-playbook --version" runs', async (signal) => {
    const facts = await inspectAnsible(env, signal, release);
    return ok(`ansible-core ${facts.version}`, facts);
  });
}

function clientChecks(facts: AnsibleFacts, suffix: string): Check[] {
  return [
    { name: `kubernetes.core${suffix}`, ...collectionResult(facts) },
    { name: `python-kubernetes${suffix}`, ...libraryResult(facts) },
  ];
}

function landlockResult({ landlock }: AnsibleFacts): CheckResult {
  if (landlock === 0) {
    const fix = 'run plays on Linux 5.13 or later, with Landlock enabled and allowed by seccomp';
    return warning("not available, so Ansible runs unconfined and can read Tenantry's credentials", fix);
  }
  const open = Object.entries(CLOSED_SINCE_ABI).flatMap(([what, abi]) => (landlock < abi ? what : []));
  return ok(`ABI ${landlock} confines Ansible${open.length > 0 ? `, but lets it ${open.join(' and ')}` : ''}`);
}

/** A play may do without it, or bring its own in requirements.yml. */
function collectionResult({ collectionVersion }: AnsibleFacts): CheckResult {
  const version = collectionVersion('kubernetes.core');
  if (version) return ok(version);
  const fix = 'run "ansible-galaxy collection install kubernetes.core"';
  return warning('not installed; plays and watches that reach the cluster need it', fix);
}

function libraryResult({ python, libraries }: AnsibleFacts): CheckResult {
  const missing = LIBRARIES.filter((name) => !libraries.has(name));
  if (missing.length === 0) return ok(LIBRARIES.map((name) => [name, libraries.get(name)].join(' ')).join(', '));
  const fix = `run "${python} -m pip install ${missing.join(' ')}"`;
  return warning(`Ansible's Python lacks ${missing.join(' and ')}, which kubernetes.core needs`, fix);
}
