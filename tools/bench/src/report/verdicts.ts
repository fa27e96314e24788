import { duration, times } from './figures.ts';
import type { Measure, Results } from '../results.ts';
import { median, sum } from '../statistics.ts';
import { atLargest, type Finding, finding, type Findings, type Target } from './findings.ts';
import { scaleTargets } from './scale-targets.ts';

export interface Verdict {
  work: string;
  target: string;
  measured: string;
  /** `not measured` also when only a part was, unless that part missed. */
  verdict: 'met' | 'missed' | 'not measured';
}

export function verdictsOf(results: Results): Verdict[] {
  const likeNoHistory = 'a first sync within twice the time and memory of a repository with no history';
  const noWait = 'delayed by less than half of what the large job had left';
  const rows: Target[] = [
    ...scaleTargets(results),
    [
      'Against a change by hand',
      'one change, and its preview, no longer than `helm upgrade` plus `git fetch`',
      [byHand(results, 'one change'), byHand(results, 'one preview')],
    ],
    [
      'Preview of a flavor edit that reaches all',
      '5 times as fast as `helm template` for each, 2 at a time',
      [flavor(results)],
    ],
    [
      'A commit that touches no unit; an idle poll',
      'no render and no cluster write',
      [noWork(results, 'unrelated commit'), noWork(results, 'idle poll')],
    ],
    ['An urgent merge behind a sweep', noWait, [urgent(results, 'sweep')]],
    ['An urgent merge behind a large preview', noWait, [urgent(results, 'preview')]],
    [
      'Growth',
      'time and memory grow no faster than the count',
      [growth(results, 'onboard: Tenantry', 'time'), growth(results, 'serve: peak after onboarding', 'memory')],
    ],
    [
      'A merge, with many open pull requests',
      'applied, and given its status, within 1.5 times the time with none',
      [busyMerge(results, 'applied'), busyMerge(results, 'its status')],
    ],
    [
      'Forge requests for that merge',
      "no write to another pull request; 30 merges an hour fit in half of GitHub's limits",
      mergeRequests(results),
    ],
    [
      'An idle hour',
      "a tenth of GitLab's proposed free limit with webhooks, and the limit without",
      [idleHour(results, 'with', 500), idleHour(results, 'without', 5000)],
    ],
    ['A large history behind a small tip', likeNoHistory, history(results, 'large', 'MB')],
    ['A long history behind a small tip', likeNoHistory, history(results, 'long', 'commits')],
    ['A large file in a pull request', 'refused alone, under 512 MiB, and the branch goes on', [largeFile(results)]],
    ["Teams' own repositories", 'idle, under 5% of a core; a commit to one asks no other', sources(results)],
    ['An operator reconciles new objects', 'twice as fast as `ansible-playbook` without facts', [operator(results)]],
  ];
  return rows.map(([work, target, findings]) => {
    const found = findings.filter((each) => each !== undefined);
    const whole = found.length === findings.length ? 'met' : 'not measured';
    const verdict = found.some(({ holds }) => !holds) ? 'missed' : whole;
    return { work, target, measured: found.map(({ text }) => text).join('; '), verdict };
  });
}

function byHand(results: Results, measure: Measure): Finding | undefined {
  const { size, value: upgrade } = atLargest(results, 'one helm upgrade');
  const theirs = upgrade + median(results.values('one git fetch', size));
  const ours = median(results.values(measure, size));
  const text = `${measure} at ${size}: ${duration(ours)}, ${times(ours / theirs)} the ${duration(theirs)} by hand`;
  return finding([ours, theirs], text, ours <= theirs);
}

function flavor(results: Results): Finding | undefined {
  const { size, value: ours } = atLargest(results, 'flavor preview');
  const sample = atLargest(results, 'helm template for each');
  const helm = (sample.value * size) / sample.size;
  const text = `at ${size}: ${duration(ours)}, ${times(helm / ours)} as fast as Helm's ${duration(helm)} (from ${sample.size} renders)`;
  return finding([ours, helm], text, helm / ours >= 5);
}

function noWork(results: Results, name: 'unrelated commit' | 'idle poll'): Finding | undefined {
  const { size, value } = atLargest(results, `${name}: writes`);
  const [renders, writes] = [results.values(`${name}: renders`, size), results.values(`${name}: writes`, size)];
  const text = `${writes.length} ${name}s at ${size}: ${sum(renders)} renders and ${sum(writes)} writes`;
  return finding([value], text, sum(renders) + sum(writes) === 0);
}

function urgent(results: Results, job: 'sweep' | 'preview'): Finding | undefined {
  const { size, value: busy } = atLargest(results, `merge behind a ${job}`);
  const calm = median(results.values(`merge with no ${job}`, size));
  const rest = median(results.values(`rest of the ${job}`, size));
  const text = `at ${size}: ${duration(busy)}, ${times(busy / calm)} the quiet ${duration(calm)}, with ${duration(rest)} of the ${job} left`;
  return finding([busy, calm, rest], text, busy - calm < rest / 2);
}

function growth(results: Results, measure: Measure, what: string): Finding | undefined {
  const [from = 0, to = 0] = results.sizesOf(measure).slice(-2);
  const grown = median(results.values(measure, to)) / median(results.values(measure, from));
  return finding([grown], `from ${from} to ${to}: ${times(grown)} the ${what}`, grown <= to / from);
}

function busyMerge(results: Results, what: 'applied' | 'its status'): Finding | undefined {
  const { size, value } = atLargest(results, `merge: ${what}`);
  const [busy, none] = [size > 0 ? value : NaN, median(results.values(`merge: ${what}`, 0))];
  const text = `with ${size}: ${what} in ${duration(busy)}, ${times(busy / none)} the ${duration(none)} with none`;
  return finding([busy, none], text, busy <= 1.5 * none);
}

function mergeRequests(results: Results): Findings {
  const { size, value } = atLargest(results, 'merge: requests');
  const requests = size > 0 ? value : NaN;
  const writes = sum(results.values('merge: writes to other pull requests', size));
  const share = Math.max(...results.values("merges: share of GitHub's nearest limit", size));
  return [
    finding([requests], `with ${size}: ${requests} requests, and ${writes} writes to the others`, writes === 0),
    finding([requests], `${share.toFixed(0)}% of the nearest limit`, share <= 50),
  ];
}

function idleHour(results: Results, webhooks: 'with' | 'without', most: number): Finding | undefined {
  const { size, value } = atLargest(results, `idle hour ${webhooks} webhooks`);
  return finding([value], `${value} requests of ${most} ${webhooks} webhooks, at ${size} open`, value <= most);
}

function history(results: Results, kind: 'large' | 'long', unit: 'MB' | 'commits'): Findings {
  const { value: amount } = atLargest(results, `${unit} of history`);
  const compare = (what: 'first sync' | 'peak', words: (none: number) => string): Finding | undefined => {
    const none = atLargest(results, `${what} with no history`).value;
    const ratio = atLargest(results, `${what} with a ${kind} history`).value / none;
    return finding([ratio], `with ${amount} ${unit}: ${times(ratio)} the ${words(none)} with none`, ratio <= 2);
  };
  return [compare('first sync', duration), compare('peak', (none) => `${none.toFixed(0)} MiB`)];
}

/** The scenario fails unless the refusals came, and the rest went on. */
function largeFile(results: Results): Finding | undefined {
  const [size, peak] = [
    atLargest(results, 'MB of the large file').value,
    atLargest(results, 'peak with a large file').value,
  ];
  return finding([peak], `with ${size} MB: a peak of ${peak.toFixed(0)} MiB, ${times(peak / 512)} the cap`, peak < 512);
}

function sources(results: Results): Findings {
  const { size, value: share } = atLargest(results, 'idle sources: share of a core');
  const at = (measure: Measure): number => median(results.values(measure, size));
  const [requests, memory] = [at('idle sources: requests for each in a poll'), at('idle sources: memory')];
  const [took, others] = [
    at('commit to a source'),
    sum(results.values('commit to a source: requests to others', size)),
  ];
  const idle = `${share.toFixed(1)}% of a core, ${memory.toFixed(0)} MiB, and ${requests.toFixed(1)} requests for each in a poll`;
  return [
    finding([share], `${size} idle: ${idle}`, share < 5),
    finding([took], `a commit in ${duration(took)}, with ${others} requests to the others`, others === 0),
  ];
}

function operator(results: Results): Finding | undefined {
  const { size, value: ours } = atLargest(results, 'operator: Tenantry');
  const bare = atLargest(results, 'operator: ansible-playbook').value;
  const peak = (name: 'Tenantry' | 'ansible-playbook'): number => atLargest(results, `operator: ${name}, peak`).value;
  const [ourPeak, barePeak] = [peak('Tenantry'), peak('ansible-playbook')];
  const memory = `a peak of ${ourPeak.toFixed(0)} MiB with the service, ${times(ourPeak / barePeak)} its ${barePeak.toFixed(0)} MiB`;
  const text = `at ${size}: ${duration(ours)}, ${times(bare / ours)} as fast as ansible-playbook's ${duration(bare)}; ${memory}`;
  return finding([ours, bare, ourPeak, barePeak], text, bare / ours >= 2);
}
