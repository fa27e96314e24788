import type { Command, Option } from 'commander';
import { caFileOption, contextOption, flag, kubeconfigOption } from '../options.ts';

export function unitOption(): Option {
  const description = 'only this unit, such as tenant/payments; repeat for more';
  return flag('--unit <id>', description).argParser((id, earlier: string[] | undefined) => [...(earlier ?? []), id]);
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
