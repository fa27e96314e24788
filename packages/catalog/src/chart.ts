import { type ChartSource, digestOf } from '@tenantry/model';
import { childOf, describePlace, type Layout, type Place } from './layout.ts';

/** Symlinks to directories can multiply a few files without bound. */
const MAX_ENTRIES = 20_000;

/** The chart at a place, or why there is none. Its files are listed, not read. */
export async function readChart(layout: Layout, place: Place): Promise<ChartSource | string> {
  if (place.type !== 'directory') return describePlace(place);
  if (!layout.has(place.path, 'Chart.yaml')) return 'is not a Helm chart: it has no Chart.yaml';
  const files = new Map<string, string>();
  const pending = [{ within: '.', real: place.path, parents: [place.path] }];
  for (const { within, real, parents } of pending) {
    for (const name of layout.namesIn(real)) {
      const [path, target] = [childOf(within, name), await layout.resolve(real, name)];
      if (target.type === 'file') files.set(path, target.path);
      else if (target.type !== 'directory') return `holds ${path}, which ${describePlace(target)}`;
      else if (parents.includes(target.path)) return `holds ${path}, which ${describePlace({ type: 'loop' })}`;
      else pending.push({ within: path, real: target.path, parents: [...parents, target.path] });
    }
    if (files.size + pending.length > MAX_ENTRIES) return `has more than ${MAX_ENTRIES} files and directories`;
  }
  const digest = digestOf([...files].map(([path, real]) => [path, layout.tree.files.get(real)?.oid]));
  return { type: 'directory', path: place.path, digest, files };
}
