import { stringifyJson } from '@tenantry/model';
import { LRUCache } from 'lru-cache';
import type { BuildResult, Built } from './job.ts';

const CACHED_CHARACTERS = 64 * 2 ** 20;

/** Builds by the digest of their inputs. A failure is not kept, as it is worth a retry. */
export class BuildCache {
  readonly #results = new LRUCache<string, Built>({ maxSize: CACHED_CHARACTERS });

  async getOrBuild(digest: string, build: () => Promise<BuildResult>): Promise<BuildResult> {
    const known = this.#results.get(digest);
    if (known) return known;
    const result = await build();
    if (result.status === 'built') this.#results.set(digest, result, { size: stringifyJson(result).length });
    return result;
  }
}
