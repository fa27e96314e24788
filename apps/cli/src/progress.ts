import type { Progress } from '@tenantry/pipeline';
import { oneLine } from '@tenantry/report';

export interface ProgressLine {
  show: (progress: Progress) => void;
  /** Removes the line for good. */
  close(): void;
}

type Screen = Pick<NodeJS.WriteStream, 'isTTY' | 'columns' | 'write'>;

const ERASE_LINE = '\r\x1b[K';
const REDRAW_MS = 80;
const NOTICES: Partial<Record<Progress['activity'], string>> = {
  running: 'Waiting for plays to end...\n',
  waiting: 'Waiting for units to become healthy...\n',
};

export function createProgressLine(stream: Screen, env: NodeJS.ProcessEnv): ProgressLine {
  return stream.isTTY && env.TERM !== 'dumb' ? liveLine(stream) : waitingNotice(stream);
}

function liveLine(stream: Screen): ProgressLine {
  let latest = '';
  let drawn = '';
  const timer = setInterval(() => {
    if (latest === drawn) return;
    drawn = latest;
    // A line that wraps could not be erased.
    stream.write(ERASE_LINE + drawn.slice(0, (stream.columns || 80) - 1));
  }, REDRAW_MS).unref();

  return {
    show({ activity, done, total, unit = '' }) {
      latest = oneLine(`${activity} ${done}/${total} ${unit}`);
    },
    close() {
      clearInterval(timer);
      if (drawn) stream.write(ERASE_LINE);
    },
  };
}

/** A log needs no progress, only the reason for a long silence. */
function waitingNotice(stream: Screen): ProgressLine {
  let silent = false;
  const told = new Set<string>();
  return {
    show({ activity, done, total }) {
      const notice = NOTICES[activity];
      if (silent || !notice || told.has(notice) || done === total) return;
      told.add(notice);
      stream.write(notice);
    },
    close() {
      silent = true;
    },
  };
}
