import { type Metric, Registry } from 'prom-client';

type Labels = Record<string, string>;

/** Serves the metrics of other registries beside its own, for as long as their owners live. */
export class Metrics extends Registry {
  readonly #included = new Map<Registry, Labels>();

  constructor(private readonly parent?: Metrics) {
    super();
  }

  /** A registry that this one serves once it is shown. */
  child(): Metrics {
    return new Metrics(this);
  }

  /** Gives the function that takes them away again. */
  show(labels: Labels = {}): () => void {
    const included = this.parent && this.parent.#included.set(this, labels);
    return () => void included?.delete(this);
  }

  /** The format allows a name only once, so the series of one name are put together. */
  override getMetricsAsArray(): ReturnType<Registry['getMetricsAsArray']> {
    const families = new Map<string, Part[]>();
    for (const [registry, labels] of this.#included) {
      for (const metric of registry.getMetricsAsArray()) {
        if (this.getSingleMetric(metric.name)) continue;
        const parts = families.get(metric.name) ?? [];
        families.set(metric.name, parts);
        // Roles name their own metrics, and two instances' may differ in type.
        if ((parts[0]?.type ?? metric.type) === metric.type)
          parts.push({ type: metric.type, metric: metric as unknown as Metric, labels });
      }
    }
    const own = super.getMetricsAsArray();
    const merged = Array.from(families, ([name, parts]) => ({
      name,
      type: parts[0]?.type,
      get: () => valuesOf(parts),
    }));
    return [...own, ...(merged as unknown as typeof own)];
  }
}

interface Part {
  type: unknown;
  metric: Metric;
  labels: Labels;
}

async function valuesOf(parts: readonly Part[]): Promise<object> {
  const read = await Promise.all(
    parts.map(async ({ metric, labels }) => {
      const family = await metric.get();
      return {
        ...family,
        values: family.values.map((value) => ({ ...value, labels: { ...value.labels, ...labels } })),
      };
    }),
  );
  return { ...read[0], values: read.flatMap(({ values }) => values) };
}
