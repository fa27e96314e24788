import type { Tool } from '@tenantry/convert';
import { Argument, type Command, Option } from 'commander';
import type { ConvertOptions } from '../actions/convert.ts';
import { examples } from '../help.ts';

const TOOLS: readonly Tool[] = ['flux', 'argocd'];

export function addConvertCommand(program: Command): void {
  program
    .command('convert')
    .summary("write a repository from another GitOps tool's")
    .description(
      "Writes a Tenantry repository from another tool's, and lists what has no equivalent. It needs no cluster and " +
        'no network, and changes nothing in the source. The exit code is 1 if something needs an edit.',
    )
    .addArgument(new Argument('<tool>', 'whose repository it is').choices(TOOLS))
    .argument('[source]', "the root of the repository's checkout", '.')
    // No variable sets these: TENANTRY_PATH names an instance, which is another thing.
    .addOption(
      new Option('--path <dir...>', 'where the tool starts: a cluster, or a directory of them').makeOptionMandatory(),
    )
    .addOption(new Option('--out <dir>', 'where to write; a new or empty directory').makeOptionMandatory())
    .addHelpText(
      'after',
      examples({
        'Convert one cluster': 'tenantry convert flux . --path clusters/production --out ../platform',
        'Convert an app of apps': 'tenantry convert argocd . --path apps --out ../platform',
        'Convert all clusters into a fleet': 'tenantry convert flux . --path clusters --out ../platform',
      }),
    )
    .action(async (tool: Tool, source: string, options: ConvertOptions) => {
      const { convertRepository } = await import('../actions/convert.ts');
      process.exitCode = await convertRepository(tool, source, options);
    });
}
