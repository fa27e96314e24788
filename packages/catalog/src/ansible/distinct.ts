import { describeLocation, errorAt, groupBy } from '@tenantry/model';
import type { Draft } from '../draft.ts';

/** The first draft of each id, with the errors of all of them. */
export function distinct(drafts: readonly Draft[], code: string): Draft[] {
  return [...groupBy(drafts, ({ id }) => id)].map(([id, [first, ...others]]) => {
    const errors = others.flatMap((other) => {
      const places = [first, other].map(({ body }) => describeLocation(body.source)).join(' and ');
      return [errorAt(other.body.source, code, `${id} is defined twice, at ${places}; remove one`), ...other.errors];
    });
    return { ...first, errors: [...new Set([...first.errors, ...errors])] };
  });
}
