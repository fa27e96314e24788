import { readFile } from 'node:fs/promises';
import { type Environment, textAt, UnreachableError, UsageError } from '@tenantry/model';
import type { Network } from '@tenantry/net';
import { type AuthPlugin, execPlugin } from './exec-plugin.ts';
import type { User } from './kubeconfig-schema.ts';
import type { Access } from './kubeconfig.ts';
import { oidcPlugin } from './oidc.ts';

const FRESH_MS = 60_000;

export interface Credentials {
  headers: Record<string, string | string[]>;
  tls: { ca?: string; cert?: string; key?: string };
}

/** Reads files and asks plugins about once a minute, so that rotated tokens and certificates are picked up. */
export class CredentialSource {
  #access: Access;
  readonly #env: Environment;
  readonly #network: Network;
  #plugin?: AuthPlugin;
  #loadedBefore = false;
  #cached?: { promise: Promise<Credentials>; value?: Credentials; expires: number };

  constructor(access: Access, env: Environment, network: Network) {
    this.#access = access;
    this.#env = env;
    this.#network = network;
  }

  current(): Promise<Credentials> {
    if (this.#cached && performance.now() < this.#cached.expires) return this.#cached.promise;
    const promise = this.#load();
    this.#cached = { promise, expires: Infinity };
    promise.then(
      (value) => (this.#cached = { promise, value, expires: performance.now() + FRESH_MS }),
      () => (this.#cached = undefined),
    );
    return promise;
  }

  /** Requests that were refused together share one renewal. */
  discard(refused: Credentials): void {
    if (this.#cached?.value !== refused) return;
    this.#cached = undefined;
    // An exec plugin's answer is kept until it expires, which a revoked one has not.
    if (this.#access.user.exec) this.#plugin = undefined;
  }

  async #load(): Promise<Credentials> {
    if (this.#loadedBefore && this.#access.renew) this.#access = await this.#access.renew();
    this.#loadedBefore = true;
    const { cluster, user } = this.#access;
    const ca = await readPem(cluster['certificate-authority-data'], cluster['certificate-authority']);
    const cert = await readPem(user['client-certificate-data'], user['client-certificate']);
    const key = await readPem(user['client-key-data'], user['client-key']);
    const stated = await statedAuthorization(user);
    if (!stated) this.#plugin ??= await this.#loadPlugin(ca);
    const obtained = await this.#plugin?.();

    const authorization = stated ?? (obtained?.token && `Bearer ${obtained.token}`);
    if (authorization && /[^ -~]/.test(authorization)) {
      throw new UsageError("the kubeconfig's token holds a line break or another character that cannot be sent");
    }
    return {
      headers: { ...(authorization && { authorization }), ...impersonation(user) },
      tls: { ca, cert: cert ?? obtained?.cert, key: key ?? obtained?.key },
    };
  }

  async #loadPlugin(clusterCa: string | undefined): Promise<AuthPlugin | undefined> {
    const { exec, 'auth-provider': provider } = this.#access.user;
    if (exec) return execPlugin(exec, this.#access, this.#env, clusterCa);
    if (!provider) return undefined;
    if (provider.name !== 'oidc') {
      throw new UsageError(`the kubeconfig's auth-provider "${provider.name}" is not supported; use an exec plugin`);
    }
    const { config = {} } = provider;
    const ca = await readPem(config['idp-certificate-authority-data'], config['idp-certificate-authority']);
    return oidcPlugin(config, this.#network, ca);
  }
}

async function statedAuthorization({ token, tokenFile, username, password = '' }: User): Promise<string | undefined> {
  const bearer = tokenFile ? await readNamedFile(tokenFile) : token;
  if (bearer) return `Bearer ${bearer.trim()}`;
  return username && `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}

function impersonation(user: User): Credentials['headers'] {
  // Header values are bytes, and the server reads them as UTF-8.
  const bytes = (text: string): string => Buffer.from(text).toString('latin1');
  const headers: Credentials['headers'] = {};
  if (user.as) headers['impersonate-user'] = bytes(user.as);
  if (user['as-uid']) headers['impersonate-uid'] = bytes(user['as-uid']);
  if (user['as-groups']) headers['impersonate-group'] = user['as-groups'].map(bytes);
  for (const [key, values] of Object.entries(user['as-user-extra'] ?? {})) {
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = values.map(bytes);
  }
  return headers;
}

async function readPem(data: string | undefined, file: string | undefined): Promise<string | undefined> {
  if (data) return Buffer.from(data, 'base64').toString();
  return file && readNamedFile(file);
}

async function readNamedFile(file: string): Promise<string> {
  return readFile(file, 'utf8').catch((error: unknown) => {
    // Pasting the content where its file's name belongs is a common slip.
    const shown = file.length > 200 || file.includes('\n') ? 'a file' : file;
    const code = textAt(error, 'code') ?? 'unknown cause';
    throw new UnreachableError(`cannot read ${shown} (${code}), which the cluster's credentials need`);
  });
}
