export interface Progress {
  activity: 'rendering' | 'planning' | 'applying' | 'pruning' | 'running' | 'waiting';
  done: number;
  total: number;
  unit?: string;
}

/** How a caller follows long work, and stops it. */
export interface Watchful {
  /** Once aborted, no further work starts. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Reports the start of an activity, and gives the function to call as each part of it ends. */
export function track({ onProgress }: Watchful, activity: Progress['activity'], total: number): (unit: string) => void {
  let done = 0;
  if (total > 0) onProgress?.({ activity, done, total });
  return (unit) => onProgress?.({ activity, done: ++done, total, unit });
}
