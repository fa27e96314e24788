import type { Command, Option } from 'commander';
import type { CheckOptions, RenderOptions } from '../actions/offline.ts';
import type { ApplyOptions } from '../actions/apply.ts';
import type { DiffOptions } from '../actions/diff-options.ts';
import { examples } from '../help.ts';
import {
  ansibleConcurrencyOption,
  caFileOption,
  confirmTargetOption,
  contextOption,
  durationFlag,
  flag,
  helmOption,
  kubeconfigOption,
  pathOption,
} from '../options.ts';
import { allOption, outputOption, refOption, unitOption } from './flags.ts';

/** The commands that read a repository. Each loads its code only when it runs. */
export function addSourceCommands(program: Command): void {
  sourceCommand(program, 'check', [
    flag('--all', 'take every instance at or below --path'),
    outputOption('text'),
    flag('--base <ref>', 'warn of charts that differ from this branch, tag or commit, but have the same version'),
    flag('--sources', "also fetch and check the teams' own repositories"),
    flag('--team <name>', "take the source as this team's own repository, and --path as its Source's path"),
    flag('--ansible', "also run Ansible's own checks, which run plugins from the source: only if you trust it"),
    ansibleConcurrencyOption(),
  ])
    .summary('validate everything, with no cluster')
    .description(
      'Validates and renders every unit, with no cluster. Without --ansible, it runs no code from the source.',
    )
    .addHelpText(
      'after',
      examples({
        'Check the files here, committed or not': 'tenantry check',
        "Check a team's own repository": 'tenantry check --team payments --path deploy',
        'Check a branch, for a script': 'tenantry check https://git.example.org/ops/platform.git --ref next -o json',
      }),
    )
    .action(async (source: string, options: CheckOptions) => {
      const { check } = await import('../actions/offline.ts');
      process.exitCode = await check(source, options);
    });

  sourceCommand(program, 'render', [
    flag('--placeholders', 'also print the objects that have placeholders for generated or secret values'),
    outputOption('yaml'),
  ])
    .summary('print the objects, with no cluster')
    .description("Prints the objects, Secrets' values included, with no cluster. Problems go to standard error.")
    .addHelpText(
      'after',
      examples({
        'See what a tenant is made of': 'tenantry render --unit tenant/payments',
        'Print one Kubernetes List': 'tenantry render -o json',
      }),
    )
    .action(async (source: string, options: RenderOptions) => {
      const { render } = await import('../actions/offline.ts');
      process.exitCode = await render(source, options);
    });

  sourceCommand(program, 'diff', [
    allOption(),
    flag('--base <ref>', 'show only what merging into this branch, tag or commit would do, as a preview does'),
    flag('--offline', 'with --base, compare the two renders and ask no cluster'),
    outputOption('text', 'markdown'),
    ...clusterOptions(),
  ])
    .summary('show what would change in the cluster')
    .description(
      'Shows what apply would change, and writes nothing. Exits 0 for no changes, 1 for changes, 2 for any error.',
    )
    .addHelpText(
      'after',
      examples({
        'Compare the files here with the cluster': 'tenantry diff',
        'See what going back one commit would do': 'tenantry diff --ref HEAD~1',
        'Write a pull request comment, in a CI job': 'tenantry diff --base origin/main -o markdown',
        'Compare one of several clusters': 'tenantry diff --path clusters/prod --context prod',
        'Write one comment for all clusters': 'tenantry diff --all --base origin/main -o markdown',
      }),
    )
    .action(async (source: string, options: DiffOptions) => {
      const { diff } = await import('../actions/diff.ts');
      process.exitCode = await diff(source, options);
    });

  sourceCommand(program, 'apply', [
    flag('--wait', 'wait until every unit is healthy'),
    durationFlag('--timeout <duration>', 'how long --wait waits', '5m'),
    ansibleConcurrencyOption(),
    outputOption('text'),
    ...clusterOptions(),
  ])
    .summary('make the cluster match, once')
    .description("Makes the cluster match the repository, once. Installs Tenantry's own CRDs if they are missing.")
    .addHelpText(
      'after',
      examples({
        'Apply the files here, and wait for health': 'tenantry apply --wait --timeout 10m',
        'Apply one tenant, and leave the rest as it is': 'tenantry apply --unit tenant/payments',
        'Apply a tag': 'tenantry apply https://git.example.org/ops/platform.git --ref v1.4.0',
      }),
    )
    .action(async (source: string, options: ApplyOptions) => {
      const { apply } = await import('../actions/apply.ts');
      process.exitCode = await apply(source, options);
    });
}

function sourceCommand(program: Command, name: string, own: readonly Option[]): Command {
  const command = program.command(name).argument('[source]', 'a directory or a git URL', '.');
  for (const option of [refOption(), pathOption(), unitOption(), ...own, helmOption(), caFileOption()]) {
    command.addOption(option);
  }
  return command;
}

function clusterOptions(): Option[] {
  const confirmPrune = flag('--confirm-prune', 'allow a mass removal, or a takeover that drops objects');
  const skipRollout = flag('--skip-rollout', 'wait for no wave, earlier instance or freeze');
  return [confirmPrune, skipRollout, confirmTargetOption(), kubeconfigOption(), contextOption()];
}
