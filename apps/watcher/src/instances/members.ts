import { newHolder } from '@tenantry/kube';
import { compareText, digestOf, groupBy } from '@tenantry/model';
import type { ListedInstance } from '@tenantry/pulls';
import type { Problems, ServiceContext } from '@tenantry/service';
import type { Shared } from '../lead.ts';
import { Member, type Siblings } from './member.ts';
import type { Roster } from './roster.ts';

/**
 * The instances that a watcher runs. Each has its Lease in its own cluster, yet one watcher is to lead them all, as a
 * pull request gets one comment. So a watcher takes no Lease while a peer has one, and of two that began together, the
 * one with the first instance by name keeps on. No cluster is needed for that but the instances' own.
 */
export class Members {
  /** By name. */
  all: readonly Member[] = [];
  readonly #siblings: Siblings;
  /** Ends the identity of every watcher of this service. */
  readonly #mark: string;
  readonly #stopping = new Map<string, Promise<void>>();
  #roster: Roster;
  #faults: string[] = [];

  constructor(
    private readonly service: ServiceContext,
    private readonly shared: Shared,
    { roster, problems }: { roster: Roster; problems: Problems },
  ) {
    const { source, options } = shared;
    this.#roster = roster;
    this.#mark = options.all ? `_${digestOf([source.branch, options.path ?? '.']).slice(0, 8)}` : '';
    this.#siblings = {
      identity: newHolder() + this.#mark,
      roster: () => this.#roster,
      problems,
      wantsLeases: () => !this.#yields() && (this.#leadsAny() || this.peer === undefined),
      leasesChanged: () => this.#leasesChanged(),
      occupantOf: (clusterId) => this.all.find(({ leading }) => leading?.clusterId === clusterId)?.name,
    };
    service.onStop(async () => {
      for (const member of this.all) this.#stop(member);
      await Promise.all(this.#stopping.values());
    });
  }

  /** The watcher of this service that leads in this one's place. */
  get peer(): string | undefined {
    return this.#leadsAny() ? undefined : this.all.find((member) => this.isLedByPeer(member))?.holder?.identity;
  }

  /** What is wrong with the instances' directories. */
  get faults(): readonly string[] {
    return this.#faults;
  }

  /** Those that pull requests are told of. One that another service leads has comments of its own. */
  ours(): ListedInstance[] {
    return this.all.flatMap((member) => {
      const { name, holder, failure } = member;
      const path = member.path ?? this.#roster.instances.find((found) => found.name === name)?.path;
      return path === undefined || (holder && !this.isLedByPeer(member)) ? [] : { name, path, failure };
    });
  }

  isLedByPeer({ holder }: Member): boolean {
    return holder?.identity.endsWith(this.#mark) === true;
  }

  /** A service of one instance does not start without its cluster. One of several waits for none. */
  async start(): Promise<void> {
    const { all, confirmTarget } = this.shared.options;
    const added = this.#adopt(this.#roster, confirmTarget);
    for (const member of added) {
      if (all) member.keepTrying(undefined);
      else await member.start();
    }
  }

  /** `--confirm-target` was given for the instances that there were, and does not hold for those that commits add. */
  update(roster: Roster): void {
    for (const member of this.#adopt(roster, false)) member.keepTrying(this.#stopping.get(member.name));
    this.#leasesChanged();
  }

  /** Gives the new members. */
  #adopt(roster: Roster, confirmTarget: boolean | undefined): Member[] {
    const { instances } = (this.#roster = roster);
    // A settings file that is broken holds its instance, and does not end it.
    const stays = (member: Member): boolean =>
      instances.some(({ name, path }) =>
        member.path === undefined
          ? name === member.name
          : path === member.path && (name ?? member.name) === member.name,
      );
    const kept = this.all.filter(stays);
    for (const member of this.all.filter((each) => !kept.includes(each))) {
      this.service.log.warn({ instance: member.name }, 'the instance has left the branch; its cluster stays as it is');
      this.#stop(member);
    }
    const names = new Set(instances.flatMap(({ name }) => name ?? []));
    const added = [...names]
      .filter((name) => !kept.some((member) => member.name === name))
      .map((name) => new Member(name, this.service, this.shared, this.#siblings, confirmTarget));
    this.all = [...kept, ...added].sort((left, right) => compareText(left.name, right.name));

    const faults = faultsOf(roster);
    for (const fault of faults)
      if (!this.#faults.includes(fault)) this.service.log.error({ reason: fault }, 'not every instance is run');
    this.#faults = faults;
    return added;
  }

  #stop(member: Member): void {
    const stopped = Promise.all([this.#stopping.get(member.name), member.stop()]).then(() => {
      if (this.#stopping.get(member.name) === stopped) this.#stopping.delete(member.name);
    });
    this.#stopping.set(member.name, stopped);
  }

  #leadsAny(): boolean {
    return this.all.some(({ leading }) => leading);
  }

  /** Not to a Lease that is never renewed: a cluster that comes back may show that of a watcher long gone. */
  #yields(): boolean {
    const first = this.all.find((member) => member.leading ?? (this.isLedByPeer(member) && member.holder?.isAlive));
    return first !== undefined && !first.leading;
  }

  #leasesChanged(): void {
    if (!this.#leadsAny()) return;
    const yields = this.#yields();
    for (const { name, leading, notifier, holder } of this.all) {
      if (yields) leading?.term.revoke(new Error('another watcher leads the other instances'));
      // Whoever leads any also tells of a cluster that nobody reaches.
      else if (!holder) notifier.takingTheLead(name);
    }
  }
}

function faultsOf({ instances }: Roster): string[] {
  if (instances.length === 0) return ['the branch has no tenantry.yaml at or below --path'];
  return [...groupBy(instances, ({ name }) => name ?? '')].flatMap(([name, found]) => {
    const paths = found.map(({ path }) => path);
    if (name === '')
      return paths.map((path) => `the tenantry.yaml in ${path} gives no valid name; run "tenantry check" there`);
    return paths.length > 1 ? `${paths.join(' and ')} are both named "${name}"; give each its own name` : [];
  });
}
