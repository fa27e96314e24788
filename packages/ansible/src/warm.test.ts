import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, mkdirSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { eventually, startCluster } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { findInstallation } from './installation.ts';
import { contentOf, playbookOf, requestOf, useAnsible, writeFiles } from './testing/content.ts';
import { warmProcessesIn } from './testing/processes.ts';
import { VARIED_ROLE } from './testing/varied-role.ts';

const { ansible, dir, TMPDIR, leftovers } = await useAnsible({
  concurrency: 2,
  env: { TENANTRY_FORGE_TOKEN: 'canary-of-tenantry', ANSIBLE_GALAXY_TOKEN: 'canary-of-galaxy' },
});
const cluster = await startCluster({ controllers: false });
afterAll(cluster.stop);
const kubeconfig = await cluster.kubectl(['config', 'view', '--raw', '--flatten']);

const watchRun = (files, rest, release = 'sdk') => requestOf(contentOf(files, { release }), { isWatch: true, ...rest });
const interpreters = () => warmProcessesIn(TMPDIR).flatMap(({ pid, parent }) => (parent === process.pid ? pid : []));
const appears = (name) => eventually(() => expect(existsSync(join(dir, name))).toBe(true), { timeoutMs: 100_000 });

/** What differs between any two runs: times, the server's counters, and the names of temporary files. */
const INCIDENTAL =
  /^(start|end|delta|duration|uid|resourceVersion|creationTimestamp|time|lastTransitionTime|ansible_job_id|results_file)$/;

function comparable(json, space) {
  const text = json
    .replaceAll(space, 'SPACE')
    .replaceAll(new RegExp(`(${TMPDIR}/[\\w-]+/run|${dir}/SPACE)`, 'g'), 'ROOT')
    .replaceAll(/(_payload_)\w+/g, '$1');
  return JSON.parse(text, (key, value) => (INCIDENTAL.test(key) || key === 'forked' ? undefined : value));
}

async function outcomeIn(space) {
  const results = `[${readFileSync(join(dir, `${space}.results`), 'utf8')
    .trim()
    .replaceAll('\n', ',')}]`;
  const objects = await cluster.kubectl(['get', `configmaps,toys.${space}.example.org`, '-n', space, '-o', 'json']);
  const forked = JSON.parse(results).flatMap(({ task, result }) => (result.forked ? task : []));
  return { tasks: comparable(results, space), objects: comparable(objects, space).items, forked };
}

test.each(['sdk', 'current'])('a watch gives the results of plain ansible-playbook (%s)', async (release) => {
  const [ours, theirs] = [`${release}-warm`, `${release}-cold`];
  for (const space of [ours, theirs]) await cluster.kubectl(['create', 'namespace', space]);
  const { python, path } = await findInstallation({ PATH: process.env.PATH }, dir, { release });
  const variables = (space) => ({ RESULTS: join(dir, `${space}.results`), REAL_PYTHON: python });

  const request = { vars: { space: ours }, env: variables(ours), kubeconfig };
  const result = await ansible.run(watchRun(VARIED_ROLE, request, release));
  expect(result.log.join('\n')).toMatch(/the end.*no further/);

  const at = (name) => join(dir, theirs, name);
  const host = `localhost ansible_connection=local ansible_pipelining=true ansible_python_interpreter=${python}`;
  writeFiles(at(''), { kubeconfig, inventory: host, 'tmp/.keep': '', 'home/.keep': '' });
  writeFiles(at('project'), VARIED_ROLE);
  const program = toolPath(release === 'sdk' ? 'ansible-playbook-sdk' : 'ansible-playbook');
  const own = { HOME: at('home'), TMPDIR: at('tmp'), KUBECONFIG: at('kubeconfig'), ANSIBLE_GATHERING: 'explicit' };
  // Plain Ansible would write to the account's home, whatever HOME says.
  const inHome = { ANSIBLE_ASYNC_DIR: at('home/.ansible_async'), ANSIBLE_REMOTE_TEMP: at('home/.ansible/tmp') };
  const plain = spawnSync(program, ['-i', at('inventory'), '-e', `space=${theirs}`, 'site.yml'], {
    cwd: at('project'),
    env: { PATH: path, K8S_AUTH_KUBECONFIG: at('kubeconfig'), ...own, ...inHome, ...variables(theirs) },
    encoding: 'utf8',
  });
  expect(plain.stdout, plain.stderr).toContain('no further');

  const [warm, cold] = [await outcomeIn(ours), await outcomeIn(theirs)];
  expect(warm.tasks).toEqual(cold.tasks);
  expect(warm.objects).toEqual(cold.objects);
  expect(warm.objects).toMatchObject([{ data: { a: 'second' } }, { kind: 'Toy' }]);
  expect([warm.forked, cold.forked]).toEqual([['plain', 'variables', 'delegated', 'not pipelined', 'late'], []]);
  const warnings = result.log.filter((line) => line.startsWith('warning: '));
  for (const line of warnings) expect(plain.stderr.replaceAll(/\s+/g, ' ')).toContain(line.slice(9, 40));
  const { changed, failed, ok } = result.counts;
  expect(plain.stdout).toMatch(new RegExp(`ok=${ok} +changed=${changed} .*failed=${failed} `));
});

/** Looks for traces of other runs, tries the paths that it is given, and then leaves all the traces that it can. */
const SNOOP = `
import json, multiprocessing, os, random, ssl, sys, tempfile
def snoop(name, paths):
    import kubernetes
    def opens(path):
        for mode in (os.O_RDONLY, os.O_WRONLY):
            try:
                os.close(os.open(path, mode | os.O_NONBLOCK))
                return True
            except PermissionError:
                pass
    seen = {
        "canaries": sorted({value for value in os.environ.values() if value.startswith("canary-of-run")}),
        "mark": getattr(kubernetes, "mark", None),
        "umask": os.umask(0o007),
        "files": [file for file in os.listdir(tempfile.gettempdir()) if file.startswith("canary")],
        "opened": list(filter(opens, paths)),
        "random": [random.random(), ssl.RAND_bytes(8).hex(), multiprocessing.current_process().authkey.hex()],
    }
    kubernetes.mark = os.environ["LEFT"] = "canary-of-run-left"
    with open(os.path.join(os.environ["OUT"], name), "w") as out:
        json.dump(seen, out)
`;
const SNOOPING = {
  'library/snoop.py': `${SNOOP}
from ansible.module_utils.basic import AnsibleModule
module = AnsibleModule({"name": {}, "paths": {"type": "list"}})
snoop(module.params["name"], module.params["paths"])
module.exit_json()`,
  'filter_plugins/snoop.py': `${SNOOP}
class FilterModule:
    def filters(self): return {"snoop": snoop}`,
  'site.yml': playbookOf(`
    - snoop: { name: '{{ run }}-1', paths: '{{ paths }}' }
    - snoop: { name: '{{ run }}-2', paths: [] }
    - debug: { msg: "{{ (run + '-3') | snoop(paths) }}" }
    - shell: touch "$TMPDIR/canary" {{ shared }}/{{ run }}-waits; until [ -e {{ shared }}/go ]; do sleep 0.1; done`),
};

function memoryHolds(pid, text) {
  const memory = openSync(`/proc/${pid}/mem`);
  onTestFinished(() => closeSync(memory));
  return [...readFileSync(`/proc/${pid}/maps`, 'utf8').matchAll(/^(\w+)-(\w+) rw/gm)].some(([, from, to]) => {
    const region = Buffer.alloc(parseInt(to, 16) - parseInt(from, 16));
    readSync(memory, region, 0, region.length, BigInt(`0x${from}`));
    return region.includes(text);
  });
}

test('no run sees or reaches another, beside it or before it, nor the warm interpreter', async () => {
  const start = (run, paths = []) => {
    const secret = `canary-of-run-${run}`;
    const request = {
      vars: { run, paths, secret, shared: dir },
      env: { OUT: dir, OWN: secret },
      kubeconfig: `# ${secret}`,
    };
    return ansible.run(watchRun(SNOOPING, request));
  };
  const first = start('a');
  await appears('a-waits');
  const ofOthers = readdirSync(TMPDIR, { recursive: true })
    .filter((path) => /(pipes-\w+\/\w+|kubeconfig|vars\.json|warm\.py|canary)$/.test(path))
    .map((path) => join(TMPDIR, path));
  expect(ofOthers.length).toBeGreaterThan(8);
  const ofInterpreters = interpreters().flatMap((pid) =>
    ['mem', 'environ', 'fd/0'].map((name) => `/proc/${pid}/${name}`),
  );
  const second = start('b', [...ofOthers, ...ofInterpreters]);
  await appears('b-waits');
  writeFiles(dir, { go: '' });
  for (const run of [await first, await second, await start('c')]) expect(run).toMatchObject({ succeeded: true });

  const numbers = ['a', 'b', 'c'].flatMap((run) =>
    [1, 2, 3].flatMap((task) => {
      const { random, ...seen } = JSON.parse(readFileSync(join(dir, `${run}-${task}`), 'utf8'));
      const canaries = [`canary-of-run-${run}`];
      expect(seen).toEqual({ canaries, mark: null, umask: process.umask(), files: [], opened: [] });
      return random;
    }),
  );
  expect(new Set(numbers).size).toBe(27);
  for (const pid of interpreters()) {
    expect([memoryHolds(pid, 'KUBE_CONFIG_DEFAULT_LOCATION'), memoryHolds(pid, 'canary-of')]).toEqual([true, false]);
  }
});

test('a run outlasts the warm interpreter, an abort ends all of it, and an idle interpreter ends', async () => {
  mkdirSync(join(dir, 'life'));
  const hang = `\n    - shell: trap '' TERM; (setsid sleep 300 & echo $! > pid; mv pid ${dir}/life); exec sleep 300`;
  const abort = new AbortController();
  const hanging = ansible.run(watchRun({ 'site.yml': playbookOf(hang) }), { signal: abort.signal });
  await appears('life/pid');
  const daemon = Number(readFileSync(join(dir, 'life/pid'), 'utf8'));
  for (const pid of interpreters()) process.kill(pid, 'SIGKILL');
  await eventually(() => expect(interpreters()).toEqual([]));

  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  expect(await ansible.run(watchRun({ 'site.yml': playbookOf('\n    - ping:') }))).toMatchObject({ succeeded: true });
  expect(interpreters()).toHaveLength(1);
  expect(process.kill(daemon, 0)).toBe(true);

  abort.abort(new Error('no longer wanted'));
  await expect(hanging).rejects.toThrow('no longer wanted');
  expect(() => process.kill(daemon, 0)).toThrow('ESRCH');

  timers.mock.calls.findLast(([, delay]) => delay === 60_000)[0]();
  await eventually(() => expect([...warmProcessesIn(TMPDIR), ...leftovers()]).toEqual([]));
});
