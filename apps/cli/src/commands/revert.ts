import type { Command } from 'commander';
import type { RevertOptions } from '../actions/revert.ts';
import { forgeOptions, gitAuthorOption } from '../forge-options.ts';
import { examples } from '../help.ts';
import { caFileOption, flag } from '../options.ts';

export function addRevertCommand(program: Command): void {
  const command = program
    .command('revert')
    .argument('<commit>', 'a commit id or, in a checkout, any name that git knows')
    .addOption(flag('--repo <url>', "the repository; without it, this checkout's origin"))
    .addOption(flag('--branch <name>', "the branch that holds the commit; without it, the repository's default"));
  for (const option of [...forgeOptions(), gitAuthorOption(), caFileOption()]) command.addOption(option);
  command
    .summary('open a pull request that undoes a commit')
    .description(
      'Opens a pull request that undoes a commit, and prints its URL. Needs TENANTRY_FORGE_TOKEN or a GitHub App.',
    )
    .addHelpText(
      'after',
      examples({
        'Undo the commit that is checked out': 'tenantry revert HEAD',
        'Undo a commit, with no checkout': 'tenantry revert 3f2a91c --repo https://git.example.org/ops/platform.git',
      }),
    )
    .action(async (commit: string, options: RevertOptions) => {
      const { revert } = await import('../actions/revert.ts');
      process.exitCode = await revert(commit, options);
    });
}
