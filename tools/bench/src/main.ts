import { writeFileSync } from 'node:fs';
import { cp, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { createTempDirectory, startGitea } from '@tenantry/sandbox';
import { ensureHelmfile } from '@tenantry/toolchain';
import type { Bench } from './bench.ts';
import { parseOptions } from './options.ts';
import { conditionsOf } from './report/conditions.ts';
import { markdownOf } from './report/markdown.ts';
import { plotOf } from './report/plot.ts';
import { Results } from './results.ts';
import { runScenarios } from './schedule.ts';
import { verdictsOf } from './report/verdicts.ts';
import { loadWorkload } from './workload.ts';

/** The sandbox's processes and directories end with this process, so a failure here leaves nothing behind. */
async function main(): Promise<number> {
  const options = parseOptions(process.argv.slice(2), process.env.INIT_CWD ?? process.cwd());
  if (process.platform !== 'linux') throw new Error('it reads /proc, so it needs Linux');
  if (options.out) await mkdir(options.out, { recursive: true });
  const { path: scratch } = await createTempDirectory('bench');
  const workload = await loadWorkload(options, scratch);
  const helmfile = options.only.includes('helmfile') ? await ensureHelmfile() : undefined;
  for (const name of ['dist', 'package.json']) {
    await cp(new URL(`../../../${name}`, import.meta.url), join(scratch, name), { recursive: true });
  }
  const bundle = join(scratch, 'dist/tenantry.js');
  const results = new Results();
  const gitea = await startGitea();
  const bench: Bench = { options, results, workload, gitea, scratch, bundle, helmfile, expected: new Map(), save };
  const conditions = await conditionsOf(bench);

  function conditionsSoFar(): Record<string, string> {
    return { ...conditions, 'Length of the run': `${process.uptime().toFixed(0)} s` };
  }

  // It does not yield, so that a signal cannot leave a file half written.
  function save(): void {
    if (!options.out) return;
    const [verdicts, all] = [verdictsOf(results), conditionsSoFar()];
    const { series, phases, sameObjects, failures } = results;
    const json = JSON.stringify({ conditions: all, verdicts, series, phases, sameObjects, failures }, null, 2);
    writeFileSync(join(options.out, 'results.json'), `${json}\n`);
    writeFileSync(join(options.out, 'results.md'), markdownOf(results, verdicts, all));
    writeFileSync(join(options.out, 'plot.svg'), plotOf(results));
  }

  // A run that is interrupted still tells what it has measured.
  const interrupted = new Promise<string>((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
  const signal = await Promise.race([runScenarios(bench), interrupted]);
  if (signal)
    results.failures.push({ name: 'the run', size: results.phases.at(-1)?.size ?? 0, message: `ended by ${signal}` });
  save();
  console.log(`\n${markdownOf(results, verdictsOf(results), conditionsSoFar())}`);
  return results.failures.length > 0 ? 1 : 0;
}

main().then(
  (code) => process.stdout.write('', () => process.exit(code)),
  (error: unknown) => {
    const message = error instanceof Error ? error.message : String(error);
    process.stderr.write(`The benchmark failed: ${message}\n`, () => process.exit(2));
  },
);
