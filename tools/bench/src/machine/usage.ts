import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from '../statistics.ts';
import { descendantsOf, listProcesses, residentMiB, type RunningProcess } from './processes.ts';

/** `Helm` is what the service starts. `commands` is what the benchmark starts: Helm, helmfile and git. */
export const PARTS = [
  'service',
  'Helm',
  'Redis',
  'API server',
  'etcd',
  'controllers',
  'Gitea',
  'commands',
  'benchmark',
] as const;
export type Part = (typeof PARTS)[number];
export type CpuSeconds = Record<Part, number>;

/** As a title, which Node gives to the process. */
export const SERVICE_NAME = 'tenantry-serve';

const PART_BY_NAME = new Map<string, Part>([
  [SERVICE_NAME, 'service'],
  ['kube-apiserver', 'API server'],
  ['etcd', 'etcd'],
  ['kube-controller', 'controllers'],
  ['gitea', 'Gitea'],
  ['redis-server', 'Redis'],
]);

const QUIET_WINDOW_MS = 300;
const QUIET_CORES = 0.15;
const MORE_CORES_EACH_WINDOW = 0.04;

/** So far, of this process and all below it. A difference holds only while no server ends. */
export function cpuSeconds(): CpuSeconds {
  const seconds = Object.fromEntries(PARTS.map((part) => [part, 0])) as CpuSeconds;
  for (const { part, ownSeconds, reapedSeconds } of ourProcesses()) {
    seconds[part] += ownSeconds;
    seconds[part === 'service' ? 'Helm' : part === 'benchmark' ? 'commands' : part] += reapedSeconds;
  }
  return seconds;
}

export function contenderMiB(sizeOf: (pid: number) => number = residentMiB): { service: number; all: number } {
  const running = ourProcesses();
  const of = (...parts: Part[]): number =>
    sum(running.filter(({ part }) => parts.includes(part)).map(({ pid }) => sizeOf(pid)));
  const service = of('service');
  return { service, all: service + of('Helm', 'Redis', 'commands') };
}

/** Waits for work in the background to end. It asks for less as time passes, since a large cluster is never quite idle. */
export async function quiet(): Promise<void> {
  const busy = (): number => sum(Object.values({ ...cpuSeconds(), benchmark: 0 }));
  for (let cores = QUIET_CORES; ; cores += MORE_CORES_EACH_WINDOW) {
    const before = busy();
    await sleep(QUIET_WINDOW_MS);
    if (busy() - before <= (cores * QUIET_WINDOW_MS) / 1000) return;
  }
}

export function pidOf(part: Part): number | undefined {
  return ourProcesses().find((each) => each.part === part)?.pid;
}

function ourProcesses(): (RunningProcess & { part: Part })[] {
  const all = listProcesses();
  const self = all.filter(({ pid }) => pid === process.pid).map((each) => ({ ...each, part: 'benchmark' as const }));
  // The TypeScript loader keeps an esbuild running.
  const children = all.filter(({ parent, name }) => parent === process.pid && name !== 'esbuild');
  const below = children.flatMap((child) => {
    const part = PART_BY_NAME.get(child.name) ?? 'commands';
    const partOf = ({ name }: RunningProcess): Part =>
      part === 'service' ? (name === 'redis-server' ? 'Redis' : 'Helm') : part;
    // Shells only stand guard over servers and directories.
    const family = [
      { ...child, part },
      ...descendantsOf(child.pid, all).map((each) => ({ ...each, part: partOf(each) })),
    ];
    return family.filter(({ name }) => name !== 'sh');
  });
  return [...self, ...below];
}
