import assert from 'node:assert';
import { mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import { countWrites } from '../cluster/writes.ts';
import { Service } from '../contenders/service.ts';
import { quiet } from '../machine/usage.ts';
import { phase } from '../phase.ts';
import type { Stage } from './stage.ts';

/** A new process, with no clone and an empty Redis, takes the service's place. */
export async function restart(stage: Stage): Promise<void> {
  const { cluster, settings, results, scratch, size } = stage;
  const renderedBefore = await stage.service.renderJobs();
  assert(renderedBefore > 0, 'the metrics show no render even for onboarding, so they cannot show that there is none');
  await stage.service.stop();
  const helm = await loggingHelm(scratch);
  const writesSince = await countWrites(cluster);
  await quiet();

  const milliseconds = await phase(stage, 'restart', async () => {
    stage.service = await Service.start(stage, { ...settings, flags: ['--helm', helm.program] });
  });
  const { service } = stage;
  const { units } = await service.logged({ msg: 'synced' });
  assert(Number(units) >= size, `the first sync had only ${String(units)} units`);
  // A start also brings a resync, and a second pass that acts on it. Their work counts too.
  await phase(stage, 'after the restart', async () => {
    await eventually(async () => assert((await service.metric('syncs_total', /finished/)) > 1, 'no resync ended'));
    await quiet();
  });

  const [renders, commands, { lease, others }] = [
    await service.renderJobs(),
    await helm.commands(),
    await writesSince(),
  ];
  results.add('serve: peak', size, service.peakMiB);
  results.add('restart: ready', size, milliseconds);
  results.add('restart: renders', size, renders);
  results.add('restart: Helm starts', size, commands.length);
  results.add('restart: Helm starts to render', size, commands.filter((command) => command !== 'version').length);
  results.add('restart: writes', size, others);
  results.add('restart: Lease writes', size, lease);
}

/** Helm behind a script that notes each command, as looking at /proc would miss a short process. */
async function loggingHelm(scratch: string): Promise<{ program: string; commands(): Promise<string[]> }> {
  const program = join(await mkdtemp(join(scratch, 'helm-')), 'helm');
  await writeFile(`${program}.log`, '');
  await writeFile(program, `#!/bin/sh\necho "$1" >> "$0.log"\nexec '${toolPath('helm')}' "$@"\n`, { mode: 0o755 });
  return { program, commands: async () => (await readFile(`${program}.log`, 'utf8')).split('\n').slice(0, -1) };
}
