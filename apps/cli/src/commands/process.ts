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
    .argument('[file]', 'a Template as YAML or JSON, or - for standard input')
    .argument('[name=value...]', 'the same as --param')
    .addOption(new Option('-f, --filename <file>', 'the Template, as oc takes it'))
    // With no variables: a list in one is cut at commas, which values may hold.
    .addOption(repeatable(new Option('-p, --param <name=value>', "a parameter's value; repeat for more")))
    .addOption(repeatable(new Option('--param-file <file>', 'a file of NAME=value lines; repeat for more')))
    .addOption(new Option('--ignore-unknown-parameters', 'skip the values for which the Template has no parameter'))
    .addOption(new Option('-l, --labels <labels>', 'labels to set on every object, as a=b,c=d'))
    .addOption(
      new Option('--parameters', "only list the Template's parameters").conflicts(['param', 'labels', 'output']),
    )
    .addOption(new Option('--local', 'changes nothing, as no cluster is ever asked'))
    .addOption(new Option('-o, --output <format>', 'what to print').choices(['json', 'yaml']).default('json'))
    .addHelpText(
      'after',
      examples({
        'See what a Template makes': 'tenantry process shop.yaml -p NAME=shop -o yaml',
        'List its parameters': 'tenantry process -f shop.yaml --parameters',
        'Create its objects once, by hand': 'tenantry process shop.yaml --param-file prod.env | kubectl create -f -',
      }),
    )
    .action(async (first: string | undefined, rest: string[], options: ProcessOptions) => {
      const { processFile } = await import('../actions/process.ts');
      process.exitCode = await processFile(first === undefined ? rest : [first, ...rest], options);
    });
}
