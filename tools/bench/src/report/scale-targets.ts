import type { Measure, Results } from '../results.ts';
import { median, rise, sum } from '../statistics.ts';
import { duration, times } from './figures.ts';
import { atLargest, type Finding, finding, type Findings, type Target } from './findings.ts';

/** The targets for many tenants or Releases. */
export function scaleTargets(results: Results): Target[] {
  const level = 'at most 1.5 times as long as with the fewest';
  return [
    [
      'Onboard all tenants',
      '8 times as fast as Helm, and at most 2 times the floor',
      [againstHelm(results), againstFloor(results, 'onboard')],
    ],
    [
      'Apply a flavor edit to all',
      'at most 2 times the floor for the objects that change',
      [againstFloor(results, 'flavor edit')],
    ],
    ['One tenant changed, webhook to applied', level, [latency(results, 'one change')]],
    ["One tenant's preview, webhook to comment", level, [latency(results, 'one preview')]],
    ['One Release changed, webhook to applied', level, [latency(results, 'one change of a Release')]],
    ["One Release's preview, webhook to comment", level, [latency(results, 'one preview of a Release')]],
    [
      'A restart with nothing changed',
      'no render, no write, and ready within a tenth of the onboarding time',
      restart(results),
    ],
    ['Memory of `serve`', 'under 600 MiB, and at most 10% more late in the syncs than early', memory(results)],
    [
      'Separate workers',
      'measured with 1, 2 and 4 that all apply, and the API server at least 20 ms away',
      workers(results),
    ],
  ];
}

/** Helm's time is scaled to the size at which the floor is compared. */
function againstHelm(results: Results): Finding | undefined {
  const { size } = atLargest(results, 'onboard: floor');
  const ours = median(results.values('onboard: Tenantry', size));
  const sample = atLargest(results, 'onboard: Helm');
  const helm = (sample.value * size) / sample.size;
  const text = `at ${size}: ${times(helm / ours)} as fast as Helm's ${duration(helm)} (from ${sample.size} installs)`;
  return finding([ours, helm], text, helm / ours >= 8);
}

function againstFloor(results: Results, work: 'onboard' | 'flavor edit'): Finding | undefined {
  const { size, value: floor } = atLargest(results, `${work}: floor`);
  const ours = median(results.values(`${work}: Tenantry`, size));
  const text = `at ${size}: ${duration(ours)}, ${times(ours / floor)} the floor's ${duration(floor)}`;
  return finding([ours, floor], text, ours <= 2 * floor);
}

function latency(results: Results, measure: Measure): Finding | undefined {
  const [fewest = 0] = results.sizesOf(measure);
  const { size, value: ours } = atLargest(results, measure);
  const small = fewest < size ? median(results.values(measure, fewest)) : NaN;
  const text = `at ${size}: ${duration(ours)}, ${times(ours / small)} the ${duration(small)} at ${fewest}`;
  return finding([ours, small], text, ours <= 1.5 * small);
}

function restart(results: Results): Findings {
  const { size, value: ready } = atLargest(results, 'restart: ready');
  const onboarding = median(results.values('onboard: Tenantry', size));
  const count = (what: 'renders' | 'Helm starts' | 'Helm starts to render' | 'writes'): number =>
    sum(results.values(`restart: ${what}`, size));
  const [jobs, templates, writes] = [count('renders'), count('Helm starts to render'), count('writes')];
  const time = `at ${size}: ready in ${duration(ready)}, ${times(ready / onboarding)} the onboarding's ${duration(onboarding)}`;
  const work = `${jobs} render jobs, ${count('Helm starts')} Helm starts (${templates} to render) and ${writes} writes`;
  return [
    finding([ready, onboarding], time, ready <= onboarding / 10),
    finding([ready], work, jobs + templates + writes === 0),
  ];
}

function memory(results: Results): Findings {
  const { size, value } = atLargest(results, 'serve: peak');
  // A restart adds the peak of its own process.
  const peak = Math.max(...results.values('serve: peak', size));
  const synced = atLargest(results, 'serve: after each sync').size;
  const course = results.values('serve: after each sync', synced);
  const risen = rise(course);
  return [
    finding([value], `at ${size}: a peak of ${peak.toFixed(0)} MiB`, peak < 600),
    finding([risen], `over ${course.length} syncs at ${synced}: ${times(risen)} as much late as early`, risen <= 1.1),
  ];
}

/** No speed is asked for. It misses if the run was not the one that it claims to be. */
function workers(results: Results): Findings {
  const { size, value: one } = atLargest(results, 'onboard: 1 worker');
  const gain = (count: 2 | 4): Finding | undefined => {
    const many = median(results.values(`onboard: ${count} workers`, size));
    return finding([one, many], `${times(one / many)} as fast with ${count}`, true);
  };
  const trip = median(results.values('workers: round trip', size));
  const idle = sum(results.values('workers: with no apply job', size));
  return [
    finding([one], `at ${size}: ${duration(one)} with 1`, true),
    gain(2),
    gain(4),
    finding(
      [trip],
      `a round trip of ${duration(trip)}, and ${idle} workers with no apply job`,
      trip >= 20 && idle === 0,
    ),
  ];
}
