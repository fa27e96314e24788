import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

type Kubeconfig = Record<'clusters' | 'users', object[]>;

/** One kubeconfig with a context for each of these files. The first is the current one. */
export async function writeContexts(directory: string, files: Record<string, string>): Promise<string> {
  const names = Object.keys(files);
  const configs = await Promise.all(
    Object.values(files).map(async (file) => JSON.parse(await readFile(file, 'utf8')) as Kubeconfig),
  );
  const kubeconfig = join(directory, 'contexts.kubeconfig');
  const merged = {
    clusters: configs.map(({ clusters }, index) => ({ ...clusters[0], name: names[index] })),
    users: configs.map(({ users }, index) => ({ ...users[0], name: names[index] })),
    contexts: names.map((name) => ({ name, context: { cluster: name, user: name } })),
    'current-context': names[0],
  };
  await writeFile(kubeconfig, JSON.stringify(merged));
  return kubeconfig;
}
