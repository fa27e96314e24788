import { isDeepStrictEqual } from 'node:util';
import { readRollouts } from '@tenantry/apply';
import type { Rollout } from '@tenantry/model';
import { rolloutOfRecord } from '@tenantry/pipeline';
import { expect } from 'vitest';
import { resumeUnits, suspendUnits } from '../../suspend.ts';
import type { Files, useBench } from '../bench.ts';
import { configMap, configMapPath, deployment, namespace } from '../objects.ts';
import { rolloutRepository, setAvailable } from '../rollouts.ts';
import { type Change, type Content, Contract, has, MINUTE, RINGS, SOAK } from './contract.ts';
import type { Step } from './steps.ts';

const UNITS = Object.keys(RINGS);
/** No change of several units reaches it. */
const SOLO = 'solo';
const ALWAYS = [{ schedule: '0 * * * *', duration: '2h' }];
const WAVES = ['0', '1'].map((ring) => ({ selector: { ring } }));
const MOST_SOAKS = 40;

const choose = <T>(items: readonly T[], pick: number) => items[pick % items.length];
const toggle = (set: Set<string>, item: string) => set.delete(item) || !set.add(item);

/** Plays the steps on one instance, or on two of which the second comes after the first, and then lets all end well. */
export async function playHistory(bench: ReturnType<typeof useBench>, names: readonly string[], steps: Step[]) {
  const { sandbox, proxy } = bench;
  const contents = new Map<string, Content>(UNITS.map((unit) => [unit, { first: 'good' }]));
  const defined = new Set(UNITS);
  let changes: Change[] = [];
  let isFrozen = false;
  const unrelated = new Map(names.map((name) => [name, { edits: '0' }]));
  /** Their records have named no version since, so there may be none to heal them from. */
  const returned = new Set<string>();
  let keys = 0;
  let isSynced = false;
  let isSecondDown = false;
  let unreadable: readonly string[] = [];
  const log: string[] = [];

  function files(): Files {
    const all: Files = {};
    const payload = (data: object) => configMap('model', data, { namespace: undefined });
    for (const [unit, content] of contents) all[`common/${unit}/a.yaml`] = payload(content);
    for (const [index, name] of names.entries()) {
      const rollout = { waves: WAVES, soak: '10m', after: names.slice(0, index) };
      const freeze = isFrozen ? ALWAYS : [];
      all[`${name}/tenantry.yaml`] = { name, rollout, freeze, rollback: { after: '5m' } };
      all[`${name}/${SOLO}/a.yaml`] = configMap('model', unrelated.get(name), { namespace: `${name}-solo` });
      for (const unit of UNITS) {
        const metadata = { name: 'app', namespace: `${name}-${unit}`, labels: { ring: `${RINGS[unit]}` } };
        const spec = { directory: `../common/${unit}` };
        const release = { apiVersion: 'tenantry.dev/v1alpha1', kind: 'Release', metadata, spec };
        all[`${name}/${unit}.yaml`] = defined.has(unit) ? release : null;
        if (unreadable.includes(unit)) all[`${name}/${unit}.yaml`] = 'kind: [';
      }
    }
    return all;
  }

  await Promise.all(
    names.flatMap((name) =>
      [...UNITS, SOLO].map(async (unit) => {
        const own = `${name}-${unit}`;
        await sandbox.request('POST', '/api/v1/namespaces', namespace(own));
        const workload = deployment('web', {}, {}, { namespace: own });
        await sandbox.request('POST', `/apis/apps/v1/namespaces/${own}/deployments`, workload);
        await setAvailable(bench, own, true);
      }),
    ),
  );
  const repository = await rolloutRepository(bench, files());
  let tip = '';
  /** The commits that only make files unreadable. Nothing of them is applied, so no unit needs a fix for them. */
  const typos = new Set<string>();
  const commit = async (message: string) => {
    isSynced = false;
    return (tip = await repository.commit(files(), message));
  };
  let earlier: Contract | undefined;
  const sites = names.map((name) => ({
    name,
    instance: repository.instance(name, name),
    contract: (earlier = new Contract(earlier)),
    idOf: (unit: string) => `release/${name}-${unit}/app`,
    pathOf: (unit: string) => configMapPath('model', `${name}-${unit}`),
    suspended: new Set<string>(),
    outages: new Set<string>(),
    down: new Set<string>(),
    /** Those that may be written with what they have already. */
    disturbed: new Set<string>(),
    rollouts: [] as Rollout[],
    report: '',
  }));
  type Site = (typeof sites)[number];
  const running = () => (isSecondDown ? sites.slice(0, 1) : sites);

  const check = (holds: boolean, promise: string) => holds || expect.fail([promise, ...log].join('\n'));

  async function liveOf({ name }: Site) {
    const { items } = await sandbox.get('/api/v1/configmaps?fieldSelector=metadata.name%3Dmodel');
    const live = new Map<string, Content>();
    for (const { metadata, data } of items)
      if (metadata.namespace.startsWith(`${name}-`)) live.set(metadata.namespace.slice(name.length + 1), data);
    return live;
  }

  /** Does what the workloads' controllers would. */
  async function settleWorkloads(site: Site) {
    for (const unit of UNITS) {
      const isDown = site.outages.has(unit) || Object.values(site.contract.live.get(unit) ?? {}).includes('bad');
      if (isDown === site.down.has(unit)) continue;
      toggle(site.down, unit);
      await setAvailable(bench, `${site.name}-${unit}`, !isDown);
    }
  }

  /** A crash is a pass of which only so many writes arrive, and a restart. */
  async function pass(site: Site, { verify = false, writes = Infinity } = {}) {
    const { instance, contract, disturbed } = site;
    repository.skip(MINUTE / 3);
    const startedAt = repository.now();
    const isWhole = writes === Infinity;
    const written = new Set<string>();
    proxy.reset();
    proxy.intercept(
      ({ method, query }) => method !== 'GET' && !query.has('dryRun'),
      ({ path }, response) => {
        if (writes-- <= 0) return response.writeHead(403).end();
        return written.add(path);
      },
    );
    await instance.pass({ verify }).catch((error: unknown) => (isWhole ? Promise.reject(error as Error) : undefined));
    if (!isWhole) instance.restart();
    proxy.reset();

    const [before, live] = [contract.live, await liveOf(site)];
    const wereHalted = site.rollouts.filter(({ state }) => state === 'Halted');
    site.rollouts = (await readRollouts(repository.cluster.client, site.name)).map(rolloutOfRecord);
    const areHalted = site.rollouts.flatMap(({ state, commits }) => (state === 'Halted' ? commits : []));
    const halted = {
      units: UNITS.filter((unit) =>
        wereHalted
          .filter(({ commits }) => !commits.every((one) => typos.has(one)))
          .some((one) => one.waves.slice(0, one.begun).flat().includes(site.idOf(unit))),
      ),
      commits: wereHalted.flatMap(({ commits }) => commits).filter((one) => areHalted.includes(one)),
    };
    const states = site.rollouts.map(({ commits, state, begun, waves, message }) => {
      const units = waves.map((ids) => ids.map((id) => /-(\w+)\/app/.exec(id)?.[1] ?? id).join('')).join('|');
      return `[${commits.map((one) => one.slice(0, 7)).join()} ${units} ${begun} ${state}: ${message}]`;
    });
    const held = [...live].map(([unit, content]) => `${unit}:${Object.keys(content).filter((key) => key[0] === 'k')}`);
    const line = `    ${site.name} ${held.join(' ')} down:${[...site.down].join()} ${states.join(' ')}`;
    if (!log.slice(-2).includes(line)) log.push(line);
    const broken = contract.see({
      startedAt,
      endedAt: repository.now(),
      live,
      down: site.down,
      halted,
      isFrozen,
      isWhole,
    });
    check(broken.length === 0, broken.join('; '));
    for (const unit of UNITS) {
      if (defined.has(unit) && before.has(unit)) check(live.has(unit), `${unit} is wanted, and is gone`);
      if (!written.has(site.pathOf(unit))) continue;
      const isSame = isDeepStrictEqual(before.get(unit), live.get(unit));
      check(!isSame || disturbed.has(unit), `${unit} was written with what it had`);
      check(!site.suspended.has(unit), `${unit} was written while suspended`);
      disturbed.delete(unit);
    }
    if (!isWhole) for (const unit of UNITS) disturbed.add(unit);
    await settleWorkloads(site);
    return written.size > 0;
  }

  async function sync() {
    if (isSynced) return;
    isSynced = true;
    for (const site of running()) {
      // The next sees what has come of the first.
      if (await pass(site)) await pass(site);
      const report = JSON.stringify([site.instance.rollouts, tip]);
      if (site !== sites.at(-1) && report !== site.report) await site.instance.report();
      site.report = report;
    }
  }

  async function add(change: Omit<Change, 'commit'>) {
    for (const unit of change.units) contents.set(unit, { ...contents.get(unit), [change.key]: change.value });
    const added = { ...change, commit: await commit(`Set ${change.key}`) };
    log.push(`  ${change.key}=${change.value} is ${added.commit.slice(0, 7)}`);
    changes.push(added);
    for (const { contract, suspended } of sites) {
      const present = [...defined].filter((unit) => contract.live.has(unit) && !suspended.has(unit));
      contract.expect(added, present, defined);
    }
  }

  function forget(change: Change) {
    changes = changes.filter((other) => other !== change);
    for (const { contract } of sites) contract.forget(change);
  }

  /** Reverts or fixes a change. Where it has halted, the units that have it get that at once. */
  async function mend(change: Change, how: 'revert' | 'fix', hurried = false) {
    if (!hurried) await sync();
    const owed = running().flatMap((site) => {
      const { contract, suspended } = site;
      const halted = site.rollouts.filter(({ state }) => state === 'Halted');
      if (hurried || halted.length !== 1 || !isDeepStrictEqual(halted[0]?.commits, [change.commit])) return [];
      if (isFrozen && (how === 'fix' || site.rollouts.length > 1)) return [];
      return change.units
        .filter((unit) => defined.has(unit) && !suspended.has(unit))
        .filter((unit) => has(contract.live.get(unit), change))
        .filter((unit) => halted[0]?.waves.flat().includes(site.idOf(unit)))
        .filter((unit) => !isFrozen || Object.keys(contents.get(unit) ?? {}).at(-1) === change.key)
        .map((unit) => ({ site, unit }));
    });
    forget(change);
    if (how === 'fix') await add({ ...change, value: 'fixed' });
    else {
      for (const [unit, data] of contents)
        contents.set(unit, Object.fromEntries(Object.entries(data).filter(([key]) => key !== change.key)));
      log.push(`  the revert of ${change.key} is ${(await commit(`Revert ${change.key}`)).slice(0, 7)}`);
    }
    if (hurried) return;
    await sync();
    for (const { site, unit } of owed)
      check(!has(site.contract.live.get(unit), change), `the ${how} has not gone at once to ${site.name}-${unit}`);
  }

  async function commitUnrelated(site: Site) {
    await sync();
    const isFree = !isFrozen && !site.rollouts.some(({ waves }) => waves.flat().includes(`manifests/${SOLO}`));
    const soaks = () =>
      sites.flatMap(({ name, instance }) =>
        instance.rollouts.map(({ commits, begun, soakUntil }) => ({ wave: [name, commits, begun].join(), soakUntil })),
      );
    const before = soaks().filter(({ soakUntil }) => soakUntil !== undefined);
    const data = { edits: `${++keys}` };
    unrelated.set(site.name, data);
    await commit('Edit another unit');
    await sync();
    for (const { wave, soakUntil } of soaks()) {
      const promised = before.find((other) => other.wave === wave)?.soakUntil;
      check(!promised || !soakUntil || promised === soakUntil, 'an unrelated commit has restarted a soak');
    }
    check(!isFree || isDeepStrictEqual(site.contract.live.get(SOLO), data), 'an unrelated commit has waited');
  }

  async function drift(pick: number) {
    await sync();
    for (const site of running()) {
      const { contract, suspended, instance } = site;
      const units = UNITS.filter(
        (unit) => defined.has(unit) && contract.live.has(unit) && !suspended.has(unit) && !returned.has(unit),
      );
      const waiting = units.filter((unit) => instance.unit(site.idOf(unit))?.state === 'Waiting');
      const unit = choose(waiting.length > 0 ? waiting : units, pick);
      if (!unit) continue;
      const had = contract.live.get(unit);
      await sandbox.request('DELETE', site.pathOf(unit));
      site.disturbed.add(unit);
      await pass(site, { verify: true });
      const isOwn = [had, contents.get(unit)].some((content) => isDeepStrictEqual(content, contract.live.get(unit)));
      check(isOwn, `${unit} was not healed to its own version`);
    }
  }

  async function promote({ instance, contract, down }: Site, { commits, untraced }: Rollout) {
    await instance.promote(commits.at(-1));
    await instance.reload();
    // A rewritten history no longer tells which changes a commit holds.
    const isKnown = !untraced && commits.every((one) => changes.some(({ commit }) => commit === one));
    contract.promote(
      changes.filter(({ commit }) => !isKnown || commits.includes(commit)),
      down,
    );
  }

  async function toggleSuspension(site: Site, unit: string) {
    const { name, suspended, contract } = site;
    if (suspended.delete(unit)) await resumeUnits(repository.cluster, name, [site.idOf(unit)]);
    else if (defined.has(unit) && contract.live.has(unit) && site.instance.unit(site.idOf(unit))) {
      await suspendUnits(repository.cluster, name, [site.idOf(unit)]);
      suspended.add(unit);
      contract.leaveOut(unit);
    }
    site.disturbed.add(unit);
    await site.instance.reload();
  }

  async function take(step: Step) {
    const site = choose(running(), 'pick' in step ? step.pick : 0) as Site;
    switch (step.type) {
      case 'change':
        return add({ key: `k${++keys}`, value: step.value, units: step.units });
      case 'revert':
      case 'fix': {
        const bad = changes.filter(({ value }) => value === 'bad');
        const change = choose(step.type === 'fix' || bad.length > 0 ? bad : changes.slice(-2), step.pick);
        return change && mend(change, step.type, step.hurried);
      }
      case 'unrelated':
        return commitUnrelated(site);
      case 'add or remove': {
        const unit = UNITS.find((one) => !defined.has(one)) ?? step.unit;
        toggle(defined, unit);
        returned.add(unit);
        for (const { contract, disturbed } of sites) {
          contract.leaveOut(unit);
          disturbed.add(unit);
        }
        return commit(`Add or remove ${unit}`);
      }
      case 'freeze or thaw':
        isFrozen = !isFrozen;
        return commit('Freeze or thaw');
      case 'force-push': {
        const commits = (await repository.lines('rev-list', 'HEAD')).slice(1);
        const base = choose(commits, step.pick);
        if (base) await repository.git('reset', '--soft', base);
        return commit(`Squash ${log.length}`);
      }
      case 'promote': {
        await sync();
        const rollout = choose(site.instance.rollouts, step.pick);
        return rollout && promote(site, rollout);
      }
      case 'suspend or resume':
        return toggleSuspension(site, [...site.suspended][0] ?? step.unit);
      case 'outage or recovery':
        toggle(site.outages, [...site.outages][0] ?? step.unit);
        return settleWorkloads(site);
      case 'unreadable for a while':
        unreadable = step.units;
        typos.add(await commit('Break some files'));
        await sync();
        unreadable = [];
        for (const unit of step.units) returned.add(unit);
        for (const { disturbed } of sites) for (const unit of step.units) disturbed.add(unit);
        return commit('Mend them');
      case 'second falls behind or catches up':
        return (isSecondDown = !isSecondDown);
      case 'drift':
        return drift(step.pick);
      case 'restart':
        return sites.forEach(({ instance }) => instance.restart());
      case 'crash':
        return pass(site, { writes: step.writes });
      case 'wait':
        return repository.skip(step.minutes * MINUTE);
    }
  }

  await sync();
  for (const [index, step] of steps.entries()) {
    log.push(JSON.stringify(step));
    await take(step);
    if (!['revert', 'fix', 'unrelated'].includes(step.type)) isSynced = false;
    if (!step.hurried && steps[index + 1]?.type !== 'crash') await sync();
  }

  log.push('health returns');
  isSecondDown = false;
  if (isFrozen) await take({ type: 'freeze or thaw' });
  for (const change of changes.filter(({ value }) => value === 'bad'))
    await mend(change, change.units.length % 2 === 0 ? 'fix' : 'revert', true);
  for (const site of sites) {
    for (const unit of [...site.suspended]) await toggleSuspension(site, unit);
    site.outages.clear();
    await settleWorkloads(site);
  }
  for (let soaks = 0; soaks === 0 || sites.some(({ instance }) => instance.rollouts.length > 0); soaks++) {
    check(soaks < MOST_SOAKS, 'a rollout never ends');
    repository.skip(SOAK);
    isSynced = false;
    // Only a person can say whether the rest are to get a change that has halted at a unit which is gone.
    for (const site of sites)
      for (const rollout of site.rollouts) if (/no longer have it/.test(rollout.message)) await promote(site, rollout);
    await sync();
  }
  for (const { name, contract, instance, idOf } of sites)
    for (const unit of UNITS) {
      const wanted = defined.has(unit) ? contents.get(unit) : undefined;
      check(isDeepStrictEqual(contract.live.get(unit), wanted), `${name}-${unit} has not arrived`);
      check(instance.unit(idOf(unit))?.state === (wanted && 'Ready'), `${name}-${unit} is not Ready`);
    }
}
