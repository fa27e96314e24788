/** Prometheus adds the first two to every series, and `--all` adds the third to a leader's. */
const TARGET_LABELS = ['job', 'instance', 'instance_name'];
const METRIC = /\b((?:tenantry|process)_\w+)(?:\{([^}]*)\})?/g;

/** The text of `/metrics`: the type of each family, and for each name of a series the values of each label. */
export function parseExposition(text: string) {
  const types = new Map(Array.from(text.matchAll(/^# TYPE (\w+) (\w+)$/gm), ([, name, type]) => [name, type]));
  const series = new Map<string, Map<string, Set<string>>>();
  for (const [, name, labels = ''] of text.matchAll(/^(\w+)(?:\{(.*)\})? \S+$/gm)) {
    const known = series.get(name) ?? new Map();
    series.set(name, known);
    for (const [, label, value] of labels.matchAll(/(\w+)="([^"]*)"/g)) {
      known.set(label, (known.get(label) ?? new Set()).add(value));
    }
  }
  return { types, series };
}

/** What a query, or the text that goes with it, names and the service does not expose. */
export function unknownIn(query: string, text: string, { series }: ReturnType<typeof parseExposition>): string[] {
  const unknown = [];
  const available = new Set(TARGET_LABELS);
  const selectors = [...query.matchAll(METRIC)];
  if (selectors.length === 0) unknown.push(`any metric in ${query}`);
  for (const [, name, matchers = ''] of selectors) {
    const labels = series.get(name);
    if (!labels) unknown.push(name);
    for (const label of labels?.keys() ?? []) available.add(label);
    for (const [, label, values] of matchers.matchAll(/(\w+)(?:=|!=|=~|!~)"([^"]*)"/g)) {
      if (TARGET_LABELS.includes(label)) continue;
      for (const value of values.split('|')) if (!labels?.get(label)?.has(value)) unknown.push(`${label}="${value}"`);
    }
  }
  const grouped = Array.from(query.matchAll(/\bby \(([^)]*)\)/g), ([, labels]) => labels.split(/, */)).flat();
  const shown = Array.from(text.matchAll(/\{\{ *(?:\$labels\.)?(\w+) *\}\}/g), ([, label]) => label);
  const kept = /\b(sum|max|min|count)\b/.test(query) ? new Set(grouped) : available;
  return [
    ...unknown,
    ...grouped.filter((label) => !available.has(label)),
    ...shown.filter((label) => !kept.has(label)),
  ];
}
