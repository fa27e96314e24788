import type { Measure, Results } from '../results.ts';
import { summarise } from '../statistics.ts';

const WIDTH = 760;
const [LEFT, RIGHT] = [220, 670];
const ROW = 22;
const CURVE_HEIGHT = 110;
const [OURS, OTHERS] = ['#0969da', '#8c959f'];

interface Bar {
  label: string;
  milliseconds: number[];
  colour: string;
}

/** A part of the picture, drawn from y = 0. */
interface Panel {
  title: string;
  height: number;
  shapes: string[];
}

/** An SVG, of whatever was measured. */
export function plotOf(results: Results): string {
  const [fewest = 0] = results.sizesOf('onboard: Helm');
  function bars(measure: Measure, label: string, colour: string, perTenant = false): Bar[] {
    const sizes = results.sizesOf(measure).filter((size) => !perTenant || size >= fewest);
    return sizes.map((size) => ({
      label: `${label}, ${size} tenants`,
      milliseconds: results.values(measure, size).map((value) => (perTenant ? value / size : value)),
      colour,
    }));
  }
  const [largest = 0] = results.sizesOf('serve: after each sync').slice(-1);
  const panels = [
    barPanel('Onboarding, for each tenant', [
      ...bars('onboard: helmfile', 'helmfile', OTHERS, true),
      ...bars('onboard: Helm', 'Helm', OTHERS, true),
      ...bars('onboard: Tenantry', 'Tenantry', OURS, true),
      ...bars('onboard: floor', 'The floor', OTHERS, true),
    ]),
    barPanel('One tenant changed', [
      ...bars('one change', 'Applied', OURS),
      ...bars('one preview', 'Previewed', OURS),
      ...bars('one helm upgrade', 'helm upgrade', OTHERS),
      ...bars('one git fetch', 'git fetch', OTHERS),
    ]),
    coursePanel(`Memory of serve at ${largest} tenants`, results.values('serve: after each sync', largest)),
  ].filter(({ height }) => height > 0);

  let top = 0;
  const groups = panels.map(({ title, height, shapes }) => {
    const heading = `<text x="16" y="-12" font-weight="bold">${title}</text>`;
    const group = `<g transform="translate(0 ${top + 40})">\n${[heading, ...shapes].join('\n')}\n</g>`;
    top += 40 + height;
    return group;
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${top + 16}" font-family="sans-serif" font-size="13">`,
    '<rect width="100%" height="100%" fill="white"/>',
    ...groups,
    '</svg>\n',
  ].join('\n');
}

function barPanel(title: string, bars: Bar[]): Panel {
  const longest = Math.max(...bars.flatMap(({ milliseconds }) => milliseconds));
  const x = (value: number): number => Math.round(LEFT + ((RIGHT - LEFT) * value) / longest);
  const shapes = bars.flatMap(({ label, milliseconds, colour }, index) => {
    const { median, least, most } = summarise(milliseconds);
    const y = index * ROW;
    return [
      text(LEFT - 8, y + 13, label, 'end'),
      `<rect x="${LEFT}" y="${y}" width="${x(median) - LEFT}" height="16" fill="${colour}"/>`,
      `<path d="M${x(least)} ${y + 8}H${x(most)}" stroke="black"/>`,
      text(x(most) + 6, y + 13, `${median.toFixed(0)} ms`),
    ];
  });
  return { title: `${title} (median, with a line from least to most)`, height: bars.length * ROW, shapes };
}

function coursePanel(title: string, course: number[]): Panel {
  if (course.length < 2) return { title, height: 0, shapes: [] };
  const ceiling = Math.ceil(Math.max(...course) / 100) * 100;
  const points = course.map((value, index) =>
    [LEFT + ((RIGHT - LEFT) * index) / (course.length - 1), CURVE_HEIGHT * (1 - value / ceiling)]
      .map(Math.round)
      .join(),
  );
  const shapes = [
    `<path d="M${LEFT} 0V${CURVE_HEIGHT}H${RIGHT}" fill="none" stroke="${OTHERS}"/>`,
    `<polyline points="${points.join(' ')}" fill="none" stroke="${OURS}" stroke-width="1.5"/>`,
    text(LEFT - 8, 9, `${ceiling} MiB`, 'end'),
    text(LEFT - 8, CURVE_HEIGHT, '0', 'end'),
    text(LEFT, CURVE_HEIGHT + 16, 'sync 1'),
    text(RIGHT, CURVE_HEIGHT + 16, `sync ${course.length}`, 'end'),
  ];
  return { title, height: CURVE_HEIGHT + 20, shapes };
}

function text(x: number, y: number, content: string, anchor = 'start'): string {
  return `<text x="${x}" y="${y}" text-anchor="${anchor}">${content}</text>`;
}
