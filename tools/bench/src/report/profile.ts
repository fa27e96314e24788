import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Phase } from '../results.ts';

const HOTTEST_SHOWN = 15;

interface Profile {
  nodes: { id: number; callFrame: { functionName: string; url: string; lineNumber: number } }[];
  startTime: number;
  endTime: number;
  samples: number[];
  timeDeltas: number[];
}

/** Cuts the profiles of the services' main threads into one file for each kind of phase, and prints the hottest functions. */
export async function splitProfiles(from: string, to: string, phases: readonly Phase[]): Promise<void> {
  await mkdir(to, { recursive: true });
  // Node names them CPU.date.time.pid.thread.sequence.cpuprofile, and writes none when it is killed.
  const mains = (await readdir(from).catch(() => [])).filter((name) => name.split('.')[4] === '0');
  for (const main of mains) await split(JSON.parse(await readFile(join(from, main), 'utf8')) as Profile, to, phases);
  await rm(from, { recursive: true, force: true });
}

async function split(whole: Profile, to: string, phases: readonly Phase[]): Promise<void> {
  const fileOf = ({ name, size }: Phase): string =>
    join(to, `${name.toLowerCase().replace(/\W+/g, '-')}-${size}.cpuprofile`);
  for (const file of new Set(phases.map(fileOf))) {
    const part = during(
      whole,
      phases.filter((phase) => fileOf(phase) === file),
    );
    if (part.samples.length === 0) continue;
    await writeFile(file, JSON.stringify(part));
    console.log(`${file}, own ms: ${hottest(part).join(', ')}`);
  }
}

function during(whole: Profile, phases: readonly Phase[]): Profile {
  const part: Profile = { ...whole, endTime: whole.startTime, samples: [], timeDeltas: [] };
  let time = whole.startTime;
  for (const [index, sample] of whole.samples.entries()) {
    const delta = whole.timeDeltas[index] ?? 0;
    time += delta;
    if (!phases.some(({ startedAt, seconds }) => time >= startedAt && time <= startedAt + seconds * 1e6)) continue;
    part.samples.push(sample);
    part.timeDeltas.push(delta);
    part.endTime += delta;
  }
  return part;
}

function hottest({ nodes, samples, timeDeltas }: Profile): string[] {
  const names = new Map(
    nodes.map(({ id, callFrame: { functionName, url, lineNumber } }) => [
      id,
      functionName || `${basename(url)}:${lineNumber + 1}`,
    ]),
  );
  const own = new Map<string, number>();
  for (const [index, sample] of samples.entries()) {
    const name = names.get(sample) ?? '';
    own.set(name, (own.get(name) ?? 0) + (timeDeltas[index] ?? 0) / 1000);
  }
  return [...own]
    .sort((a, b) => b[1] - a[1])
    .slice(0, HOTTEST_SHOWN)
    .map(([name, ms]) => `${name} ${ms.toFixed(0)}`);
}
