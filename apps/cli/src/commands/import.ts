import type { Command } from 'commander';
import type { ImportOptions } from '../actions/import.ts';
import { examples } from '../help.ts';
import { flag } from '../options.ts';
import { clusterCommand, nameOption } from './flags.ts';

export function addImportCommand(program: Command): void {
  clusterCommand(program, 'import', [
    nameOption(),
    flag('--releases <namespace/name...>', 'also these Helm releases').conflicts('allReleases'),
    flag('--all-releases', 'also every Helm release'),
    flag('--chart-repo <url>', "where the charts are; without it, they are copied from Helm's records"),
    flag('--print-secrets', "write no files, but print the Secrets that hold the releases' secret values"),
  ])
    .summary("write a repository from a cluster's tenants and Helm releases")
    .description(
      "Writes a repository from a cluster's TenantNamespaces, flavors and, on request, Helm releases. " +
        'Overwrites nothing, writes no secret value, and only reads the cluster.',
    )
    .argument('[dir]', 'where to write it', '.')
    .addHelpText(
      'after',
      examples({
        'Import the tenants': 'tenantry import platform --chart-repo https://charts.example.org',
        'Import two Helm releases too': 'tenantry import platform --releases shop/web shop/db',
        'Keep their secret values in the cluster':
          'tenantry import --print-secrets --releases shop/web shop/db | kubectl create -f -',
      }),
    )
    .action(async (directory: string, options: ImportOptions) => {
      const { importRepository } = await import('../actions/import.ts');
      await importRepository(directory, options);
    });
}
