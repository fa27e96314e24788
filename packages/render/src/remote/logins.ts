import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type Environment, isJsonObject, textAt, valueAt } from '@tenantry/model';
import { codeOf, FetchFault } from './fault.ts';
import { hostOf, isSecure, servingHost } from './hosts.ts';

export const CONFIG_VARIABLE = 'TENANTRY_REGISTRY_CONFIG';

/** Registries whose own token service is on another host. */
const TOKEN_HOSTS: ReadonlyMap<string, string> = new Map([
  ['registry-1.docker.io', 'auth.docker.io'],
  ['registry.gitlab.com', 'gitlab.com'],
]);

/** `Authorization` headers, each bound to a host and port. */
export class Logins {
  static readonly NONE = new Logins(new Map());
  readonly #headers: ReadonlyMap<string, string>;

  private constructor(headers: ReadonlyMap<string, string>) {
    this.#headers = headers;
  }

  /** Read for each download, so that a rotated Secret needs no restart. */
  static async read(env: Environment): Promise<Logins> {
    const helm = await readFile(helmConfigFile(env), 'utf8').catch(() => '');
    const own = await ownConfig(env);
    const headers = own === undefined ? [] : headersIn(own);
    if (!headers) throw new FetchFault(`${CONFIG_VARIABLE} must be JSON with "auths", as in Docker's config.json`);
    return new Logins(new Map([...(headersIn(helm) ?? []), ...headers]));
  }

  for(url: URL): string | undefined {
    return isSecure(url) ? this.#headers.get(hostOf(url)) : undefined;
  }

  /**
   * A registry names its token service itself, and gets the token. So the service gets the registry's login or none,
   * and on another host only if the user has given that host the same one.
   */
  forTokenService(registry: URL, service: URL): string | undefined {
    const login = this.for(registry);
    const isKnown = service.protocol === 'https:' && TOKEN_HOSTS.get(hostOf(registry)) === hostOf(service);
    return isKnown || this.for(service) === login ? login : undefined;
  }

  /** What to do when this server refuses. */
  adviceFor(url: URL): string {
    if (!isSecure(url)) return 'a login is sent over https only';
    if (this.for(url)) return `check the name, and the login for ${hostOf(url)}`;
    return `check the name, or add a login for ${hostOf(url)} to ${CONFIG_VARIABLE}`;
  }
}

async function ownConfig(env: Environment): Promise<string | undefined> {
  const [text, file] = [env[CONFIG_VARIABLE], env[`${CONFIG_VARIABLE}_FILE`]];
  if (!file) return text || undefined;
  if (text) throw new FetchFault(`both ${CONFIG_VARIABLE} and ${CONFIG_VARIABLE}_FILE are set; set only one`);
  return readFile(file, 'utf8').catch((error: unknown) => {
    // The path is left out, since a slip puts the secret itself there.
    throw new FetchFault(`cannot read the file that ${CONFIG_VARIABLE}_FILE names (${codeOf(error)})`);
  });
}

function helmConfigFile({ HELM_REGISTRY_CONFIG, HELM_CONFIG_HOME, XDG_CONFIG_HOME, HOME }: Environment): string {
  const settings =
    XDG_CONFIG_HOME || (HOME && join(HOME, process.platform === 'darwin' ? 'Library/Preferences' : '.config'));
  const home = HELM_CONFIG_HOME || (settings && join(settings, 'helm'));
  return HELM_REGISTRY_CONFIG || (home ? join(home, 'registry', 'config.json') : '');
}

function headersIn(config: string): [host: string, header: string][] | undefined {
  let auths;
  try {
    auths = valueAt(JSON.parse(config), 'auths');
  } catch {
    // The parser's message quotes the text.
    return undefined;
  }
  if (!isJsonObject(auths)) return undefined;
  return Object.entries(auths).flatMap(([server, entry]): [string, string][] => {
    const address = /^https?:\/\//.test(server) ? server : `https://${server.replace(/^oci:\/\//, '')}`;
    const [auth, password] = [textAt(entry, 'auth'), textAt(entry, 'password')];
    const login = auth
      ? Buffer.from(auth, 'base64')
      : password && Buffer.from(`${textAt(entry, 'username') ?? ''}:${password}`);
    if (!login || !URL.canParse(address)) return [];
    return [[servingHost(hostOf(new URL(address))), `Basic ${login.toString('base64')}`]];
  });
}
