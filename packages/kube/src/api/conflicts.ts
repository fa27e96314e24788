import { hasStatus } from './errors.ts';

/**
 * Repeats a write that holds for one version of an object, if that was changed or deleted meanwhile. `attempt` is told
 * how often that has happened, and must then read the object again.
 */
export async function retryOnConflict<T>(retries: number, attempt: (conflicts: number) => Promise<T>): Promise<T> {
  for (let conflicts = 0; ; conflicts++) {
    try {
      return await attempt(conflicts);
    } catch (error) {
      if (!(hasStatus(error, 409) || hasStatus(error, 404)) || conflicts >= retries) throw error;
    }
  }
}
