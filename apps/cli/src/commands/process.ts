import { type Command, Option } from 'commander';
import type { ProcessOptions } from '../actions/process.ts';
import { examples } from '../help.ts';
import { repeatable } from './flags.ts';

export function addProcessCommand(program: Command): void {
  program
    .command('process')
    .summary('print the objects of an OpenShift Template')
    .description(
      'Fills in the parameters of an OpenShift Template, with no cluster, and prints its objects as a List. ' +
        "Generated values are new each time. The Template's message goes to standard error.",
    )
    .argument('<file>', 'a Template as YAML or JSON, or - for standard input')
    // With no variables: a list in one is cut at commas, which values may hold.
    .addOption(repeatable(new Option('-p, --param <name=value>', "a parameter's value; repeat for more")))
    .addOption(repeatable(new Option('--param-file <file>', 'a file of NAME=value lines; repeat for more')))
    .addOption(new Option('-o, --output <format>', 'what to print').choices(['json', 'yaml']).default('json'))
    .addHelpText(
      'after',
      examples({
        'See what a Template makes': 'tenantry process shop.yaml -p NAME=shop -o yaml',
        'Create its objects once, by hand': 'tenantry process shop.yaml --param-file prod.env | kubectl create -f -',
      }),
    )
    .action(async (file: string, options: ProcessOptions) => {
      const { processFile } = await import('../actions/process.ts');
      process.exitCode = await processFile(file, options);
    });
}
