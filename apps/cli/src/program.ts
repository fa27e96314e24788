import { Command } from 'commander';
import { addConvertCommand } from './commands/convert.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addEditorCommands } from './commands/editor.ts';
import { addExplainCommand } from './commands/explain.ts';
import { addImportCommand } from './commands/import.ts';
import { addInitCommand } from './commands/init.ts';
import { addOpenShiftCommands } from './commands/openshift.ts';
import { addProcessCommand } from './commands/process.ts';
import { addPromoteCommand } from './commands/promote.ts';
import { addPruneCommand } from './commands/prune.ts';
import { addRevertCommand } from './commands/revert.ts';
import { addRunCommand } from './commands/run.ts';
import { addServiceCommands } from './commands/service.ts';
import { addSourceCommands } from './commands/source.ts';
import { addStatusCommand } from './commands/status.ts';
import { addSuspendCommands } from './commands/suspend.ts';
import { examples } from './help.ts';
import { interpretVariables } from './options.ts';
import { version } from './version.ts';

const EXIT_CODES = `
Exit codes:
  0  fine
  1  the repository has errors, or a unit is Blocked, Failed or in a halted rollout
  2  wrong usage, or the cluster, git or a tool cannot be reached
  diff follows kubectl: 0 no changes, 1 changes, 2 any error.`;

export function createProgram(): Command {
  const program = new Command('tenantry')
    .description('Keeps a Kubernetes or OpenShift cluster equal to a git repository.')
    .version(version())
    .exitOverride()
    .showHelpAfterError('Add --help for usage and examples.')
    .hook('preAction', (_program, command) => interpretVariables(command, process.env))
    .addHelpText(
      'after',
      examples({
        'Start a repository, and validate it': 'tenantry init platform && cd platform && tenantry check',
        'See what would change in the cluster, then apply it': 'tenantry diff; tenantry apply',
        'Apply every commit from now on': 'tenantry serve --repo https://git.example.org/ops/platform.git',
      }),
    )
    .addHelpText('after', EXIT_CODES);

  addInitCommand(program);
  addImportCommand(program);
  addConvertCommand(program);
  addSourceCommands(program);
  addStatusCommand(program);
  addExplainCommand(program);
  addSuspendCommands(program);
  addPromoteCommand(program);
  addPruneCommand(program);
  addRunCommand(program);
  addRevertCommand(program);
  addProcessCommand(program);
  addOpenShiftCommands(program);
  addEditorCommands(program);
  addServiceCommands(program);
  addDoctorCommand(program);
  return program;
}
