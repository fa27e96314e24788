import { cloneCorrupt, commentUnconfirmed, fetchCut, giteaDown, historyRewritten, statusPushRejected } from './git.ts';
import { twoWatchers, watcherKilled, workerKilled, workerPaused } from './processes.ts';
import { apiServerOverloaded, apiServerRestarted, redisEmptied, redisStopped } from './servers.ts';

/** Every fault once, in few rounds. */
export const SHORT_RUN = [
  [workerKilled, watcherKilled, fetchCut],
  [workerPaused, cloneCorrupt, statusPushRejected, commentUnconfirmed],
  [twoWatchers, redisEmptied, apiServerOverloaded, historyRewritten],
  [apiServerRestarted, redisStopped, giteaDown],
];

export const FAULTS = SHORT_RUN.flat();
