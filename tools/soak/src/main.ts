import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { FAULTS } from './faults/all.ts';
import { Random } from './random.ts';
import { roundsOf } from './schedule.ts';
import { Soak } from './soak.ts';
import { type Round, seconds, tally } from './tally.ts';

const OPTIONS = {
  seed: { type: 'string', default: String(randomInt(1e6)) },
  rounds: { type: 'string', default: '100' },
  outage: { type: 'string', default: '25' },
  fleet: { type: 'boolean', default: false },
  only: { type: 'string', default: '' },
} as const;

async function main(): Promise<void> {
  const { values } = parseArgs({ options: OPTIONS });
  const [seed, count] = [wholeNumber('seed', values.seed), wholeNumber('rounds', values.rounds)];
  const longestOutageMs = wholeNumber('outage', values.outage) * 1000;
  const faults = FAULTS.filter(({ name }) => name.includes(values.only));
  if (faults.length === 0) throw new Error(`--only must be part of: ${FAULTS.map(({ name }) => name).join('; ')}`);

  console.log(`Seed ${seed}, ${count} rounds. Starting an API server, Gitea, Redis, a watcher and two workers.`);
  const soak = await Soak.start({ seed, longestOutageMs, fleet: values.fleet });
  const schedule = roundsOf(faults, new Random(`${seed} faults`));
  const rounds: Round[] = [];
  try {
    while (rounds.length < count) {
      const round = schedule.next().value;
      const recoveryMs = await soak.playRound(round);
      rounds.push({ faults: round, recoveryMs });
      console.log(`${rounds.length}. ${round.map(({ name }) => name).join(' + ')}: well after ${seconds(recoveryMs)}`);
    }
  } finally {
    const { said, pulls } = soak.world.history;
    console.log(`\n${tally(faults, rounds)}\n`);
    console.log(
      `Seed ${seed}: ${rounds.length} rounds passed, with ${said.size} commits and ${pulls.length} pull requests.`,
    );
    await soak.world.stop();
  }
}

function wholeNumber(flag: string, text: string): number {
  if (!/^\d+$/.test(text)) throw new Error(`--${flag} must be a whole number, not "${text}"`);
  return Number(text);
}

main().catch((error: unknown) => {
  // A fault that was cut short may still be waiting, so the process would not end by itself.
  process.stderr.write(`\nThe soak failed: ${error instanceof Error ? error.message : String(error)}\n`, () =>
    process.exit(1),
  );
});
