import { posix } from 'node:path';
import { type Diagnostic, errorAt, type SourceLocation, type WatchSpec } from '@tenantry/model';
import type { Contents } from '../ansible/contents.ts';
import type { WatchEntry } from './parse.ts';
import { Invocation } from './schema.ts';

/** Where the Operator SDK's image has the project. */
const IMAGE_HOME = /^(?:\/opt\/ansible|~|\$HOME|\$\{HOME\})\//;
/** The settings that hold paths, by their variable. In `ansible.cfg` each has that name in small letters. */
const PATH_SETTING =
  /^ANSIBLE_(CONFIG|INVENTORY|LIBRARY|MODULE_UTILS|\w+_PLUGINS|ROLES_PATH|COLLECTIONS_PATH|VAULT_PASSWORD_FILE)$/;
const PATH_OPTION = /^(?:-i|-M|--inventory(?:-file)?|--module-path|--vault-id|--vault-pass(?:word)?-file)$/;
/** The sandbox has no other place to write to. */
const TEMP = '~/.ansible/tmp';
const TEMPORARY = { ANSIBLE_LOCAL_TEMP: TEMP, ANSIBLE_REMOTE_TMP: TEMP };
const TEMP_SETTING = /^ANSIBLE_(LOCAL_TEMP|REMOTE_TE?MP)$/;

export interface AnsibleInvocation {
  /** For the entry. Its paths start at the repository's root, where Ansible is started. */
  settings: Pick<WatchSpec, 'env' | 'ansibleArgs'>;
  /** The files and directories that those name. */
  uses: string[];
  errors: Diagnostic[];
}

/** How Ansible is started: with the entry's inventory, arguments and variables, and the `ansible.cfg` beside it. */
export async function readInvocation({ document, spec }: WatchEntry, contents: Contents): Promise<AnsibleInvocation> {
  const { inventory, ansibleArgs } = Invocation.safeParse(document.value).data ?? {};
  const paths = new Paths(contents, document.source);
  const env = { ...spec?.env, ...(inventory !== undefined && { ANSIBLE_INVENTORY: inventory }) };
  const config = await paths.find(spec?.env?.ANSIBLE_CONFIG ?? 'ansible.cfg');
  const configured = config === undefined ? {} : defaultsIn(await contents.textOf(config));

  const found: Record<string, string> = config === undefined ? {} : { ...TEMPORARY, ANSIBLE_CONFIG: config };
  const collections = await paths.find('collections/ansible_collections');
  if (collections !== undefined) found.ANSIBLE_COLLECTIONS_PATH = posix.dirname(collections);
  for (const [name, value] of Object.entries({ ...configured, ...env })) {
    const from = Object.hasOwn(env, name) ? undefined : config;
    const moved = PATH_SETTING.test(name) ? await paths.inList(value, name, from) : value;
    if (moved !== value || from === undefined) found[name] = TEMP_SETTING.test(name) ? TEMP : moved;
  }

  const args: string[] = [];
  for (const arg of ansibleArgs ?? []) args.push(await paths.inArgument(arg, args.at(-1)));

  const isMissing = inventory !== undefined && (await paths.find(inventory)) === undefined;
  const message = 'the inventory is not in the repository; paths start at this file';
  return {
    settings: { ...(Object.keys(found).length > 0 && { env: found }), ...(args.length > 0 && { ansibleArgs: args }) },
    uses: [...paths.uses],
    errors: isMissing ? [errorAt(document.locate(['inventory']), 'invalid-watch', message)] : [],
  };
}

/** Finds paths in the repository, and leaves as it is what is not there. */
class Paths {
  readonly uses = new Set<string>();

  constructor(
    private readonly contents: Contents,
    private readonly at: SourceLocation,
  ) {}

  /** A relative path starts at `from`, or else at the entry's file. */
  async find(written: string, from = this.at.file): Promise<string | undefined> {
    const at = { ...this.at, file: IMAGE_HOME.test(written) ? this.at.file : from };
    const { path, kind } = await this.contents.find(at, written.replace(IMAGE_HOME, ''));
    if (!kind || written === '') return undefined;
    // It holds more than Ansible's files.
    if (path !== posix.dirname(this.at.file)) this.uses.add(path);
    return path;
  }

  async inList(list: string, setting: string, from?: string): Promise<string> {
    const separator = setting === 'ANSIBLE_INVENTORY' ? ',' : ':';
    const paths = [];
    for (const written of list.split(separator)) paths.push((await this.find(written.trim(), from)) ?? written);
    return paths.join(separator);
  }

  async inArgument(argument: string, previous = ''): Promise<string> {
    const [, option, label = '', written = ''] = /^(?:(--[\w-]+)=)?([\w-]*@)?(.*)$/s.exec(argument) ?? [];
    const isPath = PATH_OPTION.test(option ?? previous) || label === '@';
    const path = isPath ? await this.find(written) : undefined;
    return path === undefined ? argument : argument.slice(0, -written.length) + path;
  }
}

/** The `[defaults]` of an `ansible.cfg`, named as their variables are. */
function defaultsIn(text: string): Record<string, string> {
  const section = text.split(/^(?=\[)/m).find((part) => part.startsWith('[defaults]')) ?? '';
  const settings = [...section.matchAll(/^(\w+)[ \t]*[=:]([^;\n]*)/gm)];
  return Object.fromEntries(settings.map(([, key = '', value = '']) => [`ANSIBLE_${key.toUpperCase()}`, value.trim()]));
}
