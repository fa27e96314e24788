import type { Bench } from './bench.ts';
import type { ScenarioName } from './options.ts';
import { applyFlavorEdit } from './scenarios/flavor-apply.ts';
import { flavor } from './scenarios/flavor.ts';
import { history, largeFile } from './scenarios/git.ts';
import { idle } from './scenarios/idle.ts';
import { manySyncs, peakMemory } from './scenarios/memory.ts';
import { onboardAndThen } from './scenarios/onboard.ts';
import { byHand, change, preview } from './scenarios/one-tenant.ts';
import { operator } from './scenarios/operator.ts';
import { onboardPeer, playFloor } from './scenarios/peers.ts';
import { pulls } from './scenarios/pulls.ts';
import { restart } from './scenarios/restart.ts';
import { sources } from './scenarios/sources.ts';
import type { Stage } from './scenarios/stage.ts';
import { urgentPreview, urgentSweep } from './scenarios/urgent.ts';
import { onboardWithWorkers, WORKER_COUNTS } from './scenarios/workers.ts';
import { type Sizes, sizesFrom } from './sizes.ts';
import { RELEASE, TENANT } from './units.ts';

/** For each scenario that needs something, the sizes at which it does. */
type Needs = Partial<Record<ScenarioName, (keyof Sizes)[]>>;
type Step = [name: string, play: (stage: Stage) => Promise<void>, needs: Needs];

const MOST_FOR_WORKERS = 300;

const FLOOR: Needs = { onboard: ['sample', 'compared'], helmfile: ['sample'], 'flavor-apply': ['compared'] };

/**
 * In order. The flavor edit is first, as its objects are compared with the floor's, which has no other edits. What
 * opens a pull request comes before the syncs, which remove Gitea's hooks.
 */
const AFTER_ONBOARDING: Step[] = [
  ['flavor-apply', applyFlavorEdit, { 'flavor-apply': ['compared'] }],
  ['by-hand', byHand, { 'by-hand': ['compared'] }],
  ['change', change, { change: ['smallest', 'largest'], 'by-hand': ['compared'] }],
  ['preview', preview, { preview: ['smallest', 'largest'], 'by-hand': ['compared'] }],
  ['idle', idle, { idle: ['compared'] }],
  ['flavor', flavor, { flavor: ['compared'] }],
  ['urgent-preview', urgentPreview, { 'urgent-preview': ['compared'] }],
  ['memory: syncs', manySyncs, { memory: ['sample'] }],
  ['memory: peak', peakMemory, { memory: ['largest'] }],
  ['restart', restart, { restart: ['largest'] }],
  ['urgent-sweep', urgentSweep, { 'urgent-sweep': ['compared'] }],
];

/** These need no onboarded tenants. */
const ON_THEIR_OWN = { pulls, history, 'large-file': largeFile, sources, operator };

export async function runScenarios(bench: Bench): Promise<void> {
  const { only, sizes, runs = 1 } = bench.options;
  const { smallest, compared } = sizesFrom(sizes);
  for (const size of sizes) await playTenants(bench, size);
  if (only.includes('releases')) for (const size of new Set([smallest, compared])) await playReleases(bench, size);
  if (only.includes('workers')) {
    const size = Math.min(compared, MOST_FOR_WORKERS);
    for (let run = 1; run <= runs; run++) {
      for (const count of WORKER_COUNTS)
        await attempt(bench, `workers: ${count}`, size, () => onboardWithWorkers(bench, size, count));
    }
  }
  for (const [name, play] of Object.entries(ON_THEIR_OWN)) {
    if (only.some((chosen) => chosen === name)) await attempt(bench, name, 0, () => play(bench));
  }
}

async function playTenants(bench: Bench, size: number): Promise<void> {
  const { only, sizes, runs = 1 } = bench.options;
  const roles = sizesFrom(sizes);
  const isDue = (needs: Needs): boolean => only.some((name) => needs[name]?.some((role) => roles[role] === size));
  const steps = AFTER_ONBOARDING.filter(([, , needs]) => isDue(needs));
  const hasFloor = isDue(FLOOR);
  if (!hasFloor && steps.length === 0) return;

  // Contenders take turns, so that a slow minute of the machine does not fall on one of them.
  for (let left = hasFloor ? runs : 1; left > 0; left--) {
    const editsFlavor = isDue({ 'flavor-apply': ['compared'] });
    if (hasFloor) await attempt(bench, 'the floor', size, () => playFloor(bench, size, { editsFlavor }));
    if (isDue({ onboard: ['sample'] })) await attempt(bench, 'Helm', size, () => onboardPeer(bench, 'Helm', size));
    if (isDue({ helmfile: ['sample'] }))
      await attempt(bench, 'helmfile', size, () => onboardPeer(bench, 'helmfile', size));
    await attempt(bench, TENANT.onboarding, size, () =>
      onboardAndThen(bench, TENANT, size, async (stage) => {
        for (const [name, play] of left === 1 ? steps : []) await attempt(bench, name, size, () => play(stage));
      }),
    );
  }
}

function playReleases(bench: Bench, size: number): Promise<void> {
  return attempt(bench, RELEASE.onboarding, size, () =>
    onboardAndThen(bench, RELEASE, size, async (stage) => {
      await attempt(bench, RELEASE.change, size, () => change(stage));
      await attempt(bench, RELEASE.preview, size, () => preview(stage));
    }),
  );
}

/** Keeps a failure, so that the run can go on, and saves what has been measured. */
async function attempt(bench: Bench, name: string, size: number, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    const message = error instanceof Error ? error.message : String(error);
    bench.results.failures.push({ name, size, message });
    console.error(`FAILED: ${name} at ${size}: ${message}`);
  }
  bench.save();
}
