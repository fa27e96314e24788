import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { toolPath } from '@tenantry/toolchain';

/** Runs a program of Ansible's own installation. */
export async function runBesideAnsible(program: string, args: string[], home: string) {
  const bin = dirname(toolPath('ansible-playbook'));
  const env = { PATH: `${bin}:/usr/bin:/bin`, HOME: home, LC_ALL: 'C.UTF-8' };
  return (await promisify(execFile)(join(bin, program), args, { cwd: home, env, maxBuffer: Infinity })).stdout;
}

/**
 * Each playbook gets a fork of one Python process, as most of the time of a check goes into starting. Half of the rest
 * goes into parsing the table of built-in plugins, so that is done before the forks too.
 */
const SYNTAX_CHECK = `
import ansible, gc, os, pathlib, sys
from ansible.cli.playbook import PlaybookCLI
from ansible.utils.collection_loader import _collection_finder as finder
gc.disable()
parse = finder._meta_yml_to_dict
table = (pathlib.Path(ansible.__file__).parent / 'config/ansible_builtin_runtime.yml').read_text()
parsed = parse(table, None)
finder._meta_yml_to_dict = lambda text, key: parsed if key[0] == 'ansible.builtin' else parse(text, key)
for path in sys.argv[1:]:
    if os.fork() == 0:
        for stream in 1, 2:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        os.chdir(os.path.dirname(path))
        try:
            os._exit(PlaybookCLI(['ansible-playbook', '--syntax-check', path]).run())
        finally:
            os._exit(1)
    print(os.wait()[1] == 0, flush=True)
`;

/** Whether `ansible-playbook --syntax-check` accepts each playbook. */
export async function syntaxCheck(paths: string[], home: string) {
  const output = await runBesideAnsible('python', ['-c', SYNTAX_CHECK, ...paths], home);
  return output
    .trim()
    .split('\n')
    .map((line) => line === 'True');
}
