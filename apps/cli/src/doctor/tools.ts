import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { KINDS } from '@tenantry/commands';
import { isRemoteUrl } from '@tenantry/git';
import { type Catalog, kindOf, type Unit, valueAt } from '@tenantry/model';
import { Helm, Programs, readAgeKey } from '@tenantry/render';
import { checkAnsible } from './ansible.ts';
import { type Check, type CheckResult, failed, isOlder, ok, unlessUnused, versionIn } from './check.ts';
import { OLDEST_REDIS } from './redis.ts';
import type { Visit } from './visit.ts';

interface Tool {
  /** Prints the version. */
  command: readonly [program: string, ...args: string[]];
  oldest?: string;
  fix: string;
}

const TOOLS = {
  git: { command: ['git', '--version'], oldest: '2.29', fix: 'install git 2.29 or later, or use an https:// address' },
  ssh: { command: ['ssh', '-V'], fix: "install OpenSSH's client, or use an https:// address" },
  'redis-server': {
    command: ['redis-server', '--version'],
    oldest: OLDEST_REDIS,
    fix: 'install Redis, or give --redis',
  },
  kustomize: { command: ['kustomize', 'version'], fix: 'install kustomize or kubectl, and put it on PATH' },
  kubectl: { command: ['kubectl', 'version', '--client'], fix: 'install kustomize or kubectl, and put it on PATH' },
  // Without the flag, it asks GitHub for its latest release.
  sops: {
    command: ['sops', '--version', '--disable-version-check'],
    oldest: '3.10',
    fix: 'install sops 3.10 or later',
  },
} as const satisfies Record<string, Tool>;

/** `catalogs` is undefined when the repository could not be read, or is not this process's to read. */
export async function checkTools(visit: Visit, catalogs: readonly Catalog[] | undefined): Promise<Check[]> {
  const { flags, env, role, has, check, scope } = visit;
  const units = catalogs?.flatMap((catalog) => [...catalog.units.values()]);
  const tool = (name: keyof typeof TOOLS): Promise<Check> =>
    check(name, TOOLS[name].fix, (signal) => versionOf(TOOLS[name], env.PATH, signal));
  const checks: Promise<Check | Check[]>[] = [];

  if (has('watcher', 'render')) {
    const helm = new Helm(scope.use(new Programs(env.PATH, 2 * flags.timeout)), flags.helm ?? 'helm');
    checks.push(check('helm', 'check that "helm version" runs', async () => ok(await helm.version())));
  }
  const { repo } = flags;
  if (has('watcher', 'report') && repo !== undefined && !/^https?:/i.test(repo)) {
    checks.push(tool('git'));
    if (isRemoteUrl(repo) && !/^file:/i.test(repo) && !env.GIT_SSH_COMMAND && !env.GIT_SSH) checks.push(tool('ssh'));
  }
  if (role === 'serve' && flags.redis === undefined) checks.push(tool('redis-server'));
  const usersOf = (program: 'kustomize' | 'sops'): Unit[] | undefined =>
    units?.filter((unit) => kindOf({ kinds: KINDS }, unit).programsOf?.(unit).includes(program));
  if (has('render')) {
    const kustomize = tool('kustomize').then(async (own) => {
      const other = own.status === 'ok' ? undefined : await tool('kubectl');
      return other?.status === 'ok' ? { ...own, ...ok(`that of kubectl ${other.message}`), fix: undefined } : own;
    });
    const users = usersOf('kustomize');
    checks.push(kustomize.then((found) => unlessUnused(found, users && users.length > 0, 'kustomizations')));
  }
  if (has('watcher')) {
    const encrypted = usersOf('sops');
    checks.push(tool('sops').then((found) => unlessUnused(found, encrypted && encrypted.length > 0, 'SOPS files')));
    // A team's files are decrypted with the team's own key.
    if (encrypted?.some(({ team }) => team === undefined)) checks.push(checkAgeKey(visit));
  }
  if (has('check', 'run')) checks.push(checkAnsible(visit, catalogs));
  return (await Promise.all(checks)).flat();
}

async function versionOf(tool: Tool, path: string | undefined, signal: AbortSignal): Promise<CheckResult<never>> {
  const {
    command: [program, ...args],
    oldest,
    fix,
  } = tool;
  try {
    const options = { env: { PATH: path }, signal, killSignal: 'SIGKILL' } as const;
    const { stdout, stderr } = await promisify(execFile)(program, args, options);
    const version = versionIn(stdout + stderr) ?? 'of an unknown version';
    return oldest && isOlder(version, oldest) ? failed(`${version} is too old`, fix) : ok(version);
  } catch (error) {
    return failed(valueAt(error, 'code') === 'ENOENT' ? 'not on PATH' : 'it is on PATH, but does not run', fix);
  }
}

function checkAgeKey({ env, check }: Visit): Promise<Check> {
  const fix = 'set TENANTRY_AGE_KEY, or TENANTRY_AGE_KEY_FILE, to what age-keygen wrote';
  return check('age-key', fix, async () => {
    const found = await readAgeKey(env);
    if (!found) return failed('not set, and the repository has SOPS files', fix);
    if ('fault' in found) return failed(found.fault, fix);
    return /^\s*AGE-/m.test(found.key) ? ok('set') : failed('it holds no age identity', fix);
  });
}
