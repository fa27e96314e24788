import type { ReactNode } from 'react';

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 1 0 0-12.5z';

/** Strokes on a grid of 16. Each state has a shape of its own, so that none rests on colour. */
const PATHS = {
  check: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  cross: `${RING}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  stop: 'M5.4 1.75h5.2l3.65 3.65v5.2l-3.65 3.65H5.4L1.75 10.6V5.4zM5.25 8h5.5',
  turning: 'M13.9 6A6.25 6.25 0 0 0 2.5 5M2.1 10a6.25 6.25 0 0 0 11.4 1M2.25 2.25v3h3M13.75 13.75v-3h-3',
  hourglass: 'M3.5 2h9M3.5 14h9M4.75 2v2.25L8 8l3.25-3.75V2M4.75 14v-2.25L8 8l3.25 3.75V14',
  clock: `${RING}M8 4.75V8l2.25 1.5`,
  pulse: 'M1.5 8h2.75l2-5 3.5 10 2-5h2.75',
  question: `${RING}M6.25 6.4a1.75 1.75 0 1 1 2.6 1.5c-.55.3-.85.6-.85 1.1M8 11.25v.01`,
  warning: 'M8 2.25l6.25 11H1.75zM8 6.5v3M8 11.4v.01',
  info: `${RING}M8 7.5V11M8 5.1v.01`,
  pause: `${RING}M6.5 6v4M9.5 6v4`,
  lock: 'M3.5 7.25h9v6.5h-9zM5.5 7.25V4.75a2.5 2.5 0 0 1 5 0v2.5',
  search: 'M7 2.25a4.75 4.75 0 1 0 0 9.5a4.75 4.75 0 1 0 0-9.5zM10.5 10.5l3.5 3.5',
  chevron: 'M6 4l4 4-4 4',
  back: 'M13 8H3M7 4L3 8l4 4',
  external: 'M9.5 2.5h4v4M13.5 2.5L8 8M12 9.5v4H2.5V4h4',
  branch:
    'M4.5 2v8.5a1.75 1.75 0 1 0 0 3.5a1.75 1.75 0 1 0 0-3.5M11.5 6a1.75 1.75 0 1 0 0-3.5a1.75 1.75 0 1 0 0 3.5c0 3-7 1.5-7 4.5',
  repository: 'M3 12.5V3.5A1.5 1.5 0 0 1 4.5 2H13v9H4.5a1.5 1.5 0 0 0 0 3H13v-3',
  trash: 'M2.5 4.25h11M6 4.25V2.25h4v2M4 4.25l.6 9.5h6.8l.6-9.5M6.75 7v4M9.25 7v4',
  plus: 'M8 3.5v9M3.5 8h9',
  pencil: 'M2.75 13.25l.75-3.25 7.5-7.5 2.5 2.5-7.5 7.5zM9.5 4l2.5 2.5',
  moon: 'M13.5 9.5A5.75 5.75 0 1 1 6.5 2.5a4.95 4.95 0 0 0 7 7z',
  sun: 'M8 5.25a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 1 0 0-5.5zM8 1.25v1.25M8 13.5v1.25M1.25 8H2.5M13.5 8h1.25M3.2 3.2l.9.9M11.9 11.9l.9.9M3.2 12.8l.9-.9M11.9 4.1l.9-.9',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="icon" data-icon={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
