import type { Forge } from '@tenantry/forge';
import { LRUCache } from 'lru-cache';

const MOST_USERS = 1000;

/** Who may write. Each user is asked about once, or once in `keptMs`. Without that, keep it for one look only. */
export class Access {
  readonly #answers: LRUCache<string, Promise<boolean>>;

  constructor(
    private readonly source: Pick<Forge, 'canWrite'>,
    keptMs?: number,
  ) {
    this.#answers = new LRUCache({ maxSize: MOST_USERS, sizeCalculation: () => 1, ttl: keptMs });
  }

  canWrite(user: string): Promise<boolean> {
    const known = this.#answers.get(user);
    if (known) return known;
    const answer = this.source.canWrite(user);
    this.#answers.set(user, answer);
    answer.catch(() => this.forget(user));
    return answer;
  }

  forget(user: string): void {
    this.#answers.delete(user);
  }
}
