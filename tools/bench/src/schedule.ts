import type { Bench } from './bench.ts';
import type { ScenarioName } from './options.ts';
import { commits } from './scenarios/commits.ts';
import { flavor } from './scenarios/flavor.ts';
import { history, largeFile } from './scenarios/git.ts';
import { idle } from './scenarios/idle.ts';
import { onboardAndThen, onboardWith } from './scenarios/onboard.ts';
import { byHand, change, preview } from './scenarios/one-tenant.ts';
import { operator } from './scenarios/operator.ts';
import { pulls } from './scenarios/pulls.ts';
import { sources } from './scenarios/sources.ts';
import type { Stage } from './scenarios/stage.ts';
import { urgentPreview, urgentSweep } from './scenarios/urgent.ts';

const LARGEST_PEER_SIZE = 100;
const RUNS_AT_PEER_SIZE = 3;
/** They are slow, and one run is already the sum of many installs. */
const PEER_RUNS = 1;

/** These need no onboarded tenants. */
const ON_THEIR_OWN = { pulls, history, 'large-file': largeFile, sources, operator };

const AFTER_ONBOARDING: Record<
  Exclude<ScenarioName, 'onboard' | keyof typeof ON_THEIR_OWN>,
  (stage: Stage) => Promise<void>
> = {
  change,
  preview,
  idle,
  flavor,
  'urgent-preview': urgentPreview,
  commits,
  'urgent-sweep': urgentSweep,
};

export async function runScenarios(bench: Bench): Promise<void> {
  const { results, options } = bench;
  const { sizes, only } = options;
  const peerSize = sizes.findLast((size) => size <= LARGEST_PEER_SIZE) ?? sizes[0];
  for (const size of sizes) {
    const onboards = only.includes('onboard');
    const hasMore = scenariosAt(bench, size).length > 0;
    const runs = onboards ? (options.runs ?? (size === peerSize ? RUNS_AT_PEER_SIZE : 1)) : Number(hasMore);
    const peerRuns = options.peers && size === peerSize ? (options.runs ?? PEER_RUNS) : 0;
    // Contenders take turns, so that a slow minute of the machine does not fall on one of them.
    for (let run = 1; run <= runs; run++) {
      const peers = run <= peerRuns ? (['Helm', 'helmfile'] as const) : [];
      for (const other of onboards ? (['floor', ...peers] as const) : []) {
        await results.attempt(`onboard: ${other}`, size, () => onboardWith(bench, other, size));
      }
      const next = run === runs ? playOn : (): Promise<void> => Promise.resolve();
      await results.attempt('onboard: Tenantry', size, () => onboardAndThen(bench, size, next));
    }
  }
  for (const [name, play] of Object.entries(ON_THEIR_OWN)) {
    if (only.some((chosen) => chosen === name)) await results.attempt(name, 0, () => play(bench));
  }
}

async function playOn(stage: Stage): Promise<void> {
  const { results, options, service, size } = stage;
  const scenarios = scenariosAt(stage, size);
  if (size === options.sizes.at(-1) && scenarios.some(isOfOneTenant)) {
    await results.attempt('helm upgrade and git fetch', size, () => byHand(stage));
  }
  const play = (name: (typeof scenarios)[number]): Promise<void> =>
    results.attempt(name, size, () => AFTER_ONBOARDING[name](stage));
  for (const name of scenarios) if (name !== 'urgent-sweep') await play(name);
  results.add('serve: peak', size, service.peakMiB);
  // It ends this service, and starts another.
  if (scenarios.includes('urgent-sweep')) await play('urgent-sweep');
}

/** All run at the largest size, and those of one tenant also at the smallest. */
function scenariosAt({ options: { only, sizes } }: Bench, size: number): (keyof typeof AFTER_ONBOARDING)[] {
  return only
    .filter((name): name is keyof typeof AFTER_ONBOARDING => name in AFTER_ONBOARDING)
    .filter((name) => size === sizes.at(-1) || (size === sizes[0] && isOfOneTenant(name)));
}

function isOfOneTenant(name: ScenarioName): boolean {
  return name === 'change' || name === 'preview';
}
