import type { Command } from 'commander';
import type { DoctorFlags } from '../doctor/visit.ts';
import { examples } from '../help.ts';
import { durationFlag, flag } from '../options.ts';
import { allOption, outputOption } from './flags.ts';
import { commonOptions, SECRETS, watcherOptions } from './service.ts';

/** The service's other flags are accepted, so that its command line can be tried as it is. */
const CHECKED = [
  'repo',
  'branch',
  'path',
  'forge',
  'forge-url',
  'kubeconfig',
  'context',
  'helm',
  'ca-file',
  'data-dir',
];

export function addDoctorCommand(program: Command): void {
  const command = program
    .command('doctor')
    .description('check the tools, the cluster, Redis, git and the forge, and say how to fix each; writes nothing');
  const options = [
    flag(
      '--role <name>',
      'the process to check for; without it, worker if --queues is given and otherwise serve',
    ).choices(['serve', 'watcher', 'worker']),
    flag('--queues <names>', "the worker's queues, with commas; without it, all"),
    flag('--redis <url>', 'the Redis that the service uses'),
    allOption(),
    ...[...watcherOptions(), ...commonOptions()].map((option) =>
      option.makeOptionMandatory(false).hideHelp(!CHECKED.includes(option.name())),
    ),
    durationFlag('--timeout <duration>', 'how long one check may take', '30s'),
    outputOption('text'),
  ];
  for (const option of options) command.addOption(option);
  command
    .addHelpText('after', SECRETS)
    .addHelpText(
      'after',
      examples({
        'Check all that serve needs': 'tenantry doctor --repo https://git.example.org/ops/platform.git',
        "Check a worker, in its pod and with that pod's variables": 'tenantry doctor --queues apply',
      }),
    )
    .action(async (flags: DoctorFlags) => (await import('../actions/doctor.ts')).doctor(flags));
}
