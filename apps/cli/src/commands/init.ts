import type { Command } from 'commander';
import { examples } from '../help.ts';
import { nameOption } from './flags.ts';

export function addInitCommand(program: Command): void {
  program
    .command('init')
    .summary('write a small working repository')
    .description(
      'Writes a small working repository: a flavor, a tenant, a manifest and schemas for editors. Overwrites nothing.',
    )
    .argument('[dir]', 'where to write it', '.')
    .addOption(nameOption())
    .addHelpText(
      'after',
      examples({
        'Start a new repository': 'tenantry init platform',
        'Add a cluster to a repository that has others': 'tenantry init clusters/staging --name staging',
      }),
    )
    .action(async (directory: string, options: { name?: string }) => {
      const { init } = await import('../actions/init.ts');
      await init(directory, options.name);
    });
}
