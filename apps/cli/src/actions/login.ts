import { text } from 'node:stream/consumers';
import { logIn, logOut } from '@tenantry/kube';
import { UsageError } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import { printable } from '@tenantry/report';
import type { ClusterOptions } from '../options.ts';
import { withScope } from '../scope.ts';
import { readSecret } from '../secrets.ts';

export interface LoginOptions extends ClusterOptions {
  username: string;
  caFile?: string;
}

export async function login(server: string | undefined, options: LoginOptions): Promise<void> {
  const { env } = process;
  const password = readSecret(env, 'TENANTRY_PASSWORD') ?? (await askForPassword());
  if (!password) throw new UsageError('the password is empty; set TENANTRY_PASSWORD, or give it on standard input');
  const { context, file } = await withScope((scope) => {
    const network = scope.use(createNetwork({ env, caFile: options.caFile }));
    return logIn({ ...options, server, password, env, network });
  });
  process.stdout.write(printable(`Logged in. The current context of ${file} is now ${context}.\n`));
}

export async function logout(options: Omit<LoginOptions, 'username'>): Promise<void> {
  const { env } = process;
  const { server } = await withScope((scope) =>
    logOut({ ...options, env, network: scope.use(createNetwork({ env, caFile: options.caFile })) }),
  );
  process.stdout.write(`Logged out of ${server}.\n`);
}

async function askForPassword(): Promise<string> {
  if (!process.stdin.isTTY) return (await text(process.stdin)).replace(/\r?\n$/, '');
  const { default: prompt } = await import('@inquirer/password');
  return prompt({ message: 'Password:' }, { output: process.stderr });
}
