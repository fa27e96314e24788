import { mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '@tenantry/model';
import { type Dispatcher, fetch, type RequestInit, type Response } from 'undici';
import { createDispatcher, type DispatcherOptions } from './dispatcher.ts';
import { readProxySettings } from './proxy-settings.ts';
import { readTrustedCertificates } from './trust.ts';

export interface NetworkOptions {
  readonly env: Environment;
  readonly caFile?: string;
}

/** The proxies and certificate authorities that every connection goes by. */
export interface Network {
  /** A new keep-alive dispatcher. With `options.ca` it trusts that alone. */
  dispatcher(options?: DispatcherOptions): Dispatcher;
  readonly fetch: (url: string | URL, init?: RequestInit) => Promise<Response>;
  /** The trusted certificates as PEM, or undefined when Node's own are all there is. */
  readonly ca: string[] | undefined;
  /** The same settings for child programs. Valid until `close`. */
  readonly childEnv: Readonly<Record<string, string>>;
  /** Ends every dispatcher, with the requests still on it. */
  close(): Promise<void>;
}

export function createNetwork({ env, caFile }: NetworkOptions): Network {
  const proxies = readProxySettings(env);
  const ca = readTrustedCertificates(env, caFile);
  const dispatchers: Dispatcher[] = [];
  let bundleDirectory: string | undefined;

  function dispatcher(options: DispatcherOptions = {}): Dispatcher {
    const created = createDispatcher(proxies, ca, options);
    dispatchers.push(created);
    return created;
  }

  /** Children take a single file, so several sources have to be joined into one. */
  function bundleFile(): string | undefined {
    if (!ca || !(caFile || env.NODE_EXTRA_CA_CERTS)) return env.SSL_CERT_FILE;
    if (bundleDirectory === undefined) {
      bundleDirectory = mkdtempSync(join(tmpdir(), 'tenantry-ca-'));
      writeFileSync(join(bundleDirectory, 'ca.pem'), `${ca.join('\n')}\n`);
    }
    return join(bundleDirectory, 'ca.pem');
  }

  const shared = dispatcher();
  return {
    ca,
    dispatcher,
    fetch: (url, init) => fetch(url, { ...init, dispatcher: shared }),
    get childEnv() {
      const bundle = bundleFile();
      return { ...proxies.variables, ...(bundle && { SSL_CERT_FILE: bundle, GIT_SSL_CAINFO: bundle }) };
    },
    async close() {
      await Promise.all(dispatchers.splice(0).map((each) => each.destroy()));
      if (bundleDirectory) await rm(bundleDirectory, { recursive: true, force: true });
    },
  };
}
