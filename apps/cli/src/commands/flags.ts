import type { Command, Option } from 'commander';
import { caFileOption, contextOption, flag, kubeconfigOption, pathOption } from '../options.ts';

/** Each use of the option adds to a list. */
export function repeatable(option: Option): Option {
  return option.argParser((item, earlier: string[] | undefined) => [...(earlier ?? []), item]);
}

export function unitOption(): Option {
  return repeatable(flag('--unit <id>', 'only this unit, such as tenant/payments; repeat for more'));
}

export function allOption(): Option {
  return flag('--all', 'take every instance at or below --path, each in the context or Secret of its name');
}

export function refOption(): Option {
  return flag('--ref <ref>', 'the branch, tag or commit to read');
}

export function nameOption(): Option {
  return flag('--name <name>', "the instance's name; without it, the directory's");
}

/** For a command that needs no repository, and chooses among the cluster's instances. */
export function instanceOptions(): Option[] {
  return [
    flag('--instance <name>', "without it, the cluster's only one, or the one that tenantry.yaml names"),
    pathOption(),
  ];
}

export function outputOption(fallback: 'text' | 'yaml', ...others: string[]): Option {
  return flag('-o, --output <format>', 'what to print')
    .choices([fallback, 'json', ...others])
    .default(fallback);
}

/** A command with its own options, followed by those that choose and trust a cluster. */
export function clusterCommand(program: Command, name: string, own: readonly Option[]): Command {
  const command = program.command(name);
  for (const option of [...own, kubeconfigOption(), contextOption(), caFileOption()]) command.addOption(option);
  return command;
}
