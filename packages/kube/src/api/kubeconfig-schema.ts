import * as z from 'zod';

/** Tools write `null` or an empty string for what is not set. */
function optional<Schema extends z.ZodType>(schema: Schema): z.ZodType<z.output<Schema> | undefined> {
  return z.preprocess((value) => (value === null || value === '' ? undefined : value), schema.optional());
}

const text = optional(z.string());

const Cluster = z.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': optional(z.boolean()),
  'tls-server-name': text,
  'proxy-url': text,
  extensions: optional(z.array(z.object({ name: z.string(), extension: z.unknown() }))),
});

const Exec = z.object({
  apiVersion: text,
  command: z.string(),
  args: optional(z.array(z.string())),
  env: optional(z.array(z.object({ name: z.string(), value: z.string() }))),
  installHint: text,
  interactiveMode: optional(z.enum(['Never', 'IfAvailable', 'Always'])),
  provideClusterInfo: optional(z.boolean()),
});

const User = z.object({
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  as: text,
  'as-uid': text,
  'as-groups': optional(z.array(z.string())),
  'as-user-extra': optional(z.record(z.string(), z.array(z.string()))),
  exec: optional(Exec),
  'auth-provider': optional(z.object({ name: z.string(), config: optional(z.record(z.string(), z.string())) })),
});

const Context = z.object({ cluster: text, user: text });

export const Kubeconfig = z.object({
  'current-context': text,
  clusters: optional(z.array(z.object({ name: z.string(), cluster: optional(Cluster) }))),
  users: optional(z.array(z.object({ name: z.string(), user: optional(User) }))),
  contexts: optional(z.array(z.object({ name: z.string(), context: optional(Context) }))),
});

export type Cluster = Partial<z.output<typeof Cluster>>;
export type Exec = z.output<typeof Exec>;
export type User = Partial<z.output<typeof User>>;
export type Kubeconfig = Partial<z.output<typeof Kubeconfig>>;
