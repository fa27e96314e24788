import type { Status } from '@tenantry/apply';
import { sameJson } from '@tenantry/model';

/** Each report is a write to the record and a commit of status, so objects that fail and recover must share them. */
const REPORT_GAP_MS = 5000;
const LONGEST_CAUSE = 300;

const READY: Status = { state: 'Ready', message: '' };

interface Failure {
  /** The object's namespace, or its name if it has none. */
  owner: string;
  cause: string;
}

/** How a controller is doing, in words that change seldom. */
export class ControllerStatus {
  /** By object, the first failure since it last succeeded: later ones may differ only in a time or a name. */
  readonly #failures = new Map<string, Failure>();
  /** By stream. */
  readonly #faults = new Map<object, Status>();
  /** Only a success ends it, and not a new object that has yet to run. */
  #isAllFailing = false;
  #watch: Status | undefined;
  #ofRuns: Status & { retrying?: true } = READY;
  #told: Status | undefined;
  #gap: NodeJS.Timeout | undefined;

  constructor(private readonly onChange: () => void) {}

  /** Undefined until the controller has heard from the cluster. */
  get unitStatus(): Status | undefined {
    const faults = [...this.#faults.values()];
    const inState = (wanted: Status['state']): Status | undefined => faults.find(({ state }) => state === wanted);
    const watch = inState('Failed') ?? inState('Progressing') ?? this.#watch;
    if (watch?.state !== 'Ready') return watch;
    return { ...this.#ofRuns, message: [faults[0]?.message, this.#ofRuns.message].filter(Boolean).join('; ') };
  }

  setWatch(unitStatus: Status): void {
    this.#watch = unitStatus;
    this.#tell();
  }

  /** A fault that leaves the unit `Ready` shows in its message. */
  setFault(stream: object, fault: Status | undefined): void {
    if (fault) this.#faults.set(stream, fault);
    else this.#faults.delete(stream);
    this.#tell();
  }

  /** `objects` counts all that the watch answers for. */
  failed(key: string, { owner, cause }: Failure, objects: number): void {
    if (!this.#failures.has(key))
      this.#failures.set(key, { owner, cause: cause.replace(/\s+/g, ' ').slice(0, LONGEST_CAUSE) });
    this.#isAllFailing ||= this.#failures.size >= objects;
    this.#report();
  }

  succeeded(key: string): void {
    this.#isAllFailing = false;
    this.forget(key);
  }

  forget(key: string): void {
    this.#failures.delete(key);
    this.#isAllFailing &&= this.#failures.size > 0;
    this.#report();
  }

  reset(): void {
    clearTimeout(this.#gap);
    this.#failures.clear();
    this.#faults.clear();
    this.#watch = this.#told = this.#gap = undefined;
    [this.#ofRuns, this.#isAllFailing] = [READY, false];
  }

  #report(): void {
    if (this.#gap) return;
    const ofRuns = this.#statusOfRuns();
    if (ofRuns.message === this.#ofRuns.message) return;
    this.#ofRuns = ofRuns;
    this.#gap = setTimeout(() => {
      this.#gap = undefined;
      this.#report();
    }, REPORT_GAP_MS);
    this.#tell();
  }

  #statusOfRuns(): Status & { retrying?: true } {
    const [first] = this.#failures.values();
    if (!first) return READY;
    // What fails for one owner alone may be that owner's doing, and must not hold up everyone else.
    if (this.#isAllFailing && [...this.#failures.values()].some(({ owner }) => owner !== first.owner))
      return { state: 'Failed', message: `every object is failing: ${first.cause}`, retrying: true };
    const { size } = this.#failures;
    return { state: 'Ready', message: `${size === 1 ? '1 object is' : `${size} objects are`} failing: ${first.cause}` };
  }

  #tell(): void {
    const status = this.unitStatus;
    if (sameJson(status, this.#told)) return;
    this.#told = status;
    this.onChange();
  }
}
