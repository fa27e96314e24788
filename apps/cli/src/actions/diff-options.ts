import type { ClusterOptions } from '../options.ts';
import type { SourceOptions } from './workspace.ts';

/** The smallest of the forges' limits. */
export const COMMENT_LIMIT = 65_000;

export interface DiffOptions extends SourceOptions, ClusterOptions {
  output: 'text' | 'json' | 'markdown';
  all?: boolean;
  confirmPrune?: boolean;
  confirmTarget?: boolean;
  skipRollout?: boolean;
  base?: string;
  offline?: boolean;
}
