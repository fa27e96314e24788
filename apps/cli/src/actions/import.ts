import { lstatSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { DNS_LABEL_RULE, isDnsLabel, shellWord, UsageError, writeYaml } from '@tenantry/model';
import { importCluster, type Imported } from '@tenantry/pipeline';
import { oneLine } from '@tenantry/report';
import type { ClusterOptions } from '../options.ts';
import { withScope } from '../scope.ts';
import { connect } from './connect.ts';
import { nameAfter, nextSteps } from './init.ts';

export interface ImportOptions extends ClusterOptions {
  name?: string;
  releases?: string[];
  allReleases?: boolean;
  chartRepo?: string;
  printSecrets?: boolean;
  caFile?: string;
}

export async function importRepository(directory: string, options: ImportOptions): Promise<void> {
  const { stdout } = process;
  const { name = nameAfter(directory), chartRepo } = options;
  const releases = options.allReleases ? 'all' : (options.releases ?? []);
  if (!isDnsLabel(name)) throw new UsageError(`the name "${name}" must be ${DNS_LABEL_RULE}`);
  if (options.printSecrets && releases.length === 0)
    throw new UsageError('--print-secrets needs --releases or --all-releases');
  if (options.printSecrets && stdout.isTTY)
    throw new UsageError('--print-secrets does not print to a terminal; pipe it to "kubectl create -f -"');

  const imported = await withScope(async (scope) => {
    const cluster = await connect(scope, options);
    return importCluster(cluster, { name, releases, chartRepo });
  });
  if (options.printSecrets) {
    stdout.write(imported.secrets.map((secret) => writeYaml(secret)).join('---\n'));
    return;
  }

  await writeAll(directory, imported.files);
  const tasks = [...imported.tasks, ...secretsTask(imported, options), ...operatorTask(imported)];
  const sections = [
    summaryOf(directory, imported),
    imported.notes.map((note) => `note: ${oneLine(note)}`),
    tasks.length > 0 ? ['Before you apply:', ...tasks.flatMap(listItem)] : [],
    [`The instance is named ${name}. Next:`, ...nextSteps(directory)],
  ];
  stdout.write(`${sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`);
}

async function writeAll(directory: string, files: Imported['files']): Promise<void> {
  const conflict = [...files.keys()].find((path) => lstatSync(join(directory, path), { throwIfNoEntry: false }));
  if (conflict) throw new UsageError(`${join(directory, conflict)} exists already, so nothing was written`);
  // The settings come last, so that an import that is cut short leaves nothing that could be applied.
  for (const [path, content] of [...files].toReversed()) {
    await mkdir(dirname(join(directory, path)), { recursive: true });
    await writeFile(join(directory, path), content, { flag: 'wx' });
  }
}

function summaryOf(directory: string, { files }: Imported): string[] {
  const written = new Set(Array.from(files.keys(), (path) => path.split('/').slice(0, 2).join('/')));
  const lines = Array.from(written, (path) => `wrote ${oneLine(join(directory, path))}`);
  return files.size > 1
    ? lines
    : [...lines, 'The cluster has no tenants to import; --all-releases adds Helm releases.'];
}

function secretsTask(
  { secrets }: Imported,
  { releases = [], chartRepo, kubeconfig, context }: ImportOptions,
): string[] {
  if (secrets.length === 0) return [];
  const cluster = [...(kubeconfig ? ['--kubeconfig', kubeconfig] : []), ...(context ? ['--context', context] : [])];
  const chosen = releases.length > 0 ? ['--releases', ...releases] : ['--all-releases'];
  const printing = [
    'tenantry',
    'import',
    '--print-secrets',
    ...cluster,
    ...(chartRepo ? ['--chart-repo', chartRepo] : []),
  ];
  const commands = [
    [...printing, ...chosen],
    ['kubectl', ...cluster, 'create', '-f', '-'],
  ];
  const pipeline = commands.map((words) => words.map(oneLine).map(shellWord).join(' ')).join(' | ');
  return [`Copy the releases' secret values into Secrets, by way of no file:\n  ${pipeline}`];
}

function operatorTask({ tenants }: Imported): string[] {
  const task = 'Scale tenant-namespace-operator to 0. Do not delete a TenantNamespace, or uninstall its chart.';
  return tenants > 0 ? [task] : [];
}

function listItem(task: string): string[] {
  return task
    .split('\n')
    .map((line, index) => `${index === 0 ? '-' : ' '} ${/^ */.exec(line)?.[0] ?? ''}${oneLine(line.trim())}`);
}
