import { Argument, type Command } from 'commander';
import type { PreCommitOptions } from '../actions/pre-commit.ts';
import type { SchemaOptions } from '../actions/schema.ts';
import { SCRIPTS } from '../completion/scripts.ts';
import { examples } from '../help.ts';
import { caFileOption, flag, helmOption, pathOption } from '../options.ts';

export const SCHEMA_NAMES: readonly string[] = [
  'tenantry',
  'watches',
  'objects',
  'tenant',
  'flavor',
  'release',
  'play',
  'ansibleee',
  'source',
];

/** The commands that serve an editor, a shell and git. */
export function addEditorCommands(program: Command): void {
  program
    .command('schema')
    .summary('print or write JSON Schemas for editors')
    .description(
      'Prints the JSON Schema of a file or a kind. "objects" covers every kind, and lets other documents pass.',
    )
    .addArgument(new Argument('[name]', 'the schema to print').choices(SCHEMA_NAMES))
    .addOption(flag('--write', 'write the schemas to .tenantry/schemas, and .vscode/settings.json if there is none'))
    .addOption(pathOption())
    .addHelpText(
      'after',
      examples({
        'Add the schemas to a repository, or renew them': 'tenantry schema --write',
        'Print the schema of a Release': 'tenantry schema release',
      }),
    )
    .action(async (name: string | undefined, options: SchemaOptions) => {
      const { schema } = await import('../actions/schema.ts');
      await schema(name, options);
    });

  program
    .command('pre-commit')
    .summary('check what is staged in git')
    .description(
      'Checks the staged files as check does, without starting Ansible. Without --path, it checks every instance.',
    )
    .addOption(pathOption())
    .addOption(helmOption())
    .addOption(caFileOption())
    .addHelpText(
      'after',
      examples({ 'Check the next commit, by hand or in .git/hooks/pre-commit': 'tenantry pre-commit' }),
    )
    .action(async (options: PreCommitOptions) => {
      const { preCommit } = await import('../actions/pre-commit.ts');
      process.exitCode = await preCommit(options);
    });

  program
    .command('completion')
    .summary("print a shell's completion script")
    .description('Prints a script that completes commands, flags, their choices, paths and unit ids.')
    .addArgument(new Argument('<shell>', 'the shell').choices(Object.keys(SCRIPTS)))
    .addHelpText(
      'after',
      examples({
        'In ~/.bashrc; for zsh likewise, after compinit': 'eval "$(tenantry completion bash)"',
        'For fish, once': 'tenantry completion fish > ~/.config/fish/completions/tenantry.fish',
      }),
    )
    .action((shell: keyof typeof SCRIPTS) => void process.stdout.write(SCRIPTS[shell]));

  program
    .command('__complete', { hidden: true })
    .argument('[words...]')
    .action(async (words: string[]) => {
      const { answer } = await import('../completion/answer.ts');
      process.stdout.write(await answer(program, words));
    });
}
