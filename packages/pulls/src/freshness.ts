/** Versions count in seconds, so a second change can hide behind the first. */
const SECOND_LOOK_MS = 1500;

/** Tells when a pull request has to be read again. */
export class Freshness {
  #version: string | undefined;
  #againAt = Infinity;

  get dueAt(): number {
    return this.#againAt;
  }

  /** Says yes twice for each version: at once, and again a little later. */
  take(version: string): boolean {
    const changed = version !== this.#version;
    if (!changed && Date.now() < this.#againAt) return false;
    this.#version = version;
    this.#againAt = changed ? Date.now() + SECOND_LOOK_MS : Infinity;
    return true;
  }

  /** For a reader that has had to wait. If that was long enough, it needs no second look. */
  reading(): void {
    if (Date.now() >= this.#againAt) this.#againAt = Infinity;
  }
}
