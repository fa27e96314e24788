import type { AnsibleRelease } from '@tenantry/model';
import * as z from 'zod';

/** The field `ansible` of a play or a watch. */
export const release = z.enum(['sdk', 'current'] satisfies AnsibleRelease[], 'must be sdk or current');
