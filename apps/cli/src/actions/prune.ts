import { createInterface } from 'node:readline';
import { listWaiting, pruneNow } from '@tenantry/commands';
import { count, describeRef, isTroubled } from '@tenantry/model';
import { ExitCode } from '../exit-code.ts';
import { say } from './print.ts';
import { type InstanceCommandOptions, withInstance } from './with-instance.ts';

export type PruneOptions = InstanceCommandOptions & { yes?: boolean };

export function prune(unit: string, options: PruneOptions): Promise<number> {
  return withInstance(options, async (cluster, instance) => {
    const waiting = await listWaiting(cluster, instance, unit);
    const { deletions, hooks, record } = waiting;
    if (deletions.length === 0) {
      say([`${unit}: nothing waits to be deleted${record.removal ? `; ${record.removal.message}` : ''}`]);
      return ExitCode.fine;
    }
    const deadline = record.removal?.deleteAt;
    say([
      `${unit}: waiting to be deleted${deadline ? ` from ${deadline}` : ''}`,
      ...deletions.map(({ loses, hold, ...ref }) => {
        const notes = [loses && `loses ${loses}`, hold && `stays for as long as ${hold}`].filter(Boolean);
        return `- ${describeRef(ref)}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`;
      }),
      ...hooks.map((hook) => `> runs the ${hook}`),
    ]);

    const objects = count(deletions.length, 'object');
    if (!options.yes && !(await isConfirmed(`Delete ${objects} now? A revert cannot bring the data back. [y/N] `))) {
      say(['Nothing was deleted. To delete without being asked, add --yes.']);
      return ExitCode.fine;
    }
    const left = await pruneNow(cluster, waiting);
    say(
      left
        ? [`${unit}: ${left.message}`, 'The service, or the next "tenantry apply", deletes the rest.']
        : [`${unit}: deleted ${objects}`],
    );
    return left && isTroubled(left) ? ExitCode.problems : ExitCode.fine;
  });
}

/** Only a person at a terminal can answer. Ctrl-C and Ctrl-D are a no. */
async function isConfirmed(prompt: string): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const lines = createInterface({ input: process.stdin, output: process.stderr, prompt });
  lines.prompt();
  try {
    for await (const line of lines) return /^y(es)?$/i.test(line.trim());
    return false;
  } finally {
    lines.close();
  }
}
