import { type ReactNode, useEffect, useState } from 'react';
import { formatSpan } from './wording.ts';

const MINUTE_MS = 60_000;

function useNow(everyMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

export function formatTime(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'long' });
}

export function Ago({ time }: { time: string }): ReactNode {
  const passedMs = useNow(MINUTE_MS / 4) - Date.parse(time);
  return (
    // Formatting a date is slow enough to show in a long list, so it waits for the pointer.
    <time dateTime={time} onPointerEnter={({ currentTarget }) => (currentTarget.title = formatTime(time))}>
      {passedMs < MINUTE_MS ? 'just now' : `${formatSpan(passedMs, 1)} ago`}
    </time>
  );
}

export function TimeLeft({ until, parts }: { until: string; parts: number }): ReactNode {
  const leftMs = Date.parse(until) - useNow(1000);
  return (
    <time dateTime={until} role="timer">
      {leftMs > 0 ? `${formatSpan(leftMs, parts)} left` : 'Due now'}
    </time>
  );
}
