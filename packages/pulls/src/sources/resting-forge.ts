import type { Forge } from '@tenantry/forge';
import { digestOf } from '@tenantry/model';

/** After any news, a repository is asked at every poll for so many. */
const POLLS_AWAKE = 20;
/** At rest, what depends on the clock alone, such as a rollback, is looked at once in so many. */
const POLLS_AT_REST = 40;

/** A team's forge, whose lists are asked for only while something is going on there, and when it has its turn. */
export class RestingForge {
  readonly forge: Forge;
  readonly #lists = new Map<string, { answer: Promise<unknown>; isStale: boolean; version?: string | undefined }>();
  #awakeUntil = 0;

  constructor(
    forge: Forge,
    private readonly pollMs: number,
    private readonly onWaking: () => void,
  ) {
    const { mergeQueue } = forge;
    this.forge = {
      ...forge,
      listPulls: (state, branch) => this.#read(state, () => forge.listPulls(state, branch)),
      mergeQueue: mergeQueue && { ...mergeQueue, list: (branch) => this.#read('queue', () => mergeQueue.list(branch)) },
      createPull: (pull) => forge.createPull(pull).finally(() => this.stir()),
      // For `Depends-On`. The account may see other teams' repositories, and the author may not.
      getPull: (number, repository) => (repository === undefined ? forge.getPull(number) : Promise.resolve(undefined)),
    };
  }

  get isAwake(): boolean {
    return Date.now() < this.#awakeUntil;
  }

  get intervalMs(): number {
    return this.pollMs * (this.isAwake ? 1 : POLLS_AT_REST);
  }

  /** There is reason to expect a change. */
  stir(): void {
    const wasAwake = this.isAwake;
    this.#awakeUntil = Date.now() + POLLS_AWAKE * this.pollMs;
    this.allowOneLook();
    if (!wasAwake) this.onWaking();
  }

  allowOneLook(): void {
    for (const list of this.#lists.values()) list.isStale = true;
  }

  /** A failure is kept as an answer is, so a repository that has vanished costs no more than any other. */
  #read<Value>(name: string, ask: () => Promise<Value>): Promise<Value> {
    const last = this.#lists.get(name);
    if (last && !last.isStale && !this.isAwake) return last.answer as Promise<Value>;
    const answer = ask().then((value) => {
      list.version = digestOf(JSON.stringify(value));
      if (last?.version !== undefined && last.version !== list.version) this.stir();
      return value;
    });
    const list = { answer: answer as Promise<unknown>, isStale: false, version: last?.version };
    this.#lists.set(name, list);
    return answer;
  }
}
