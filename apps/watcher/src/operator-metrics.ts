import type { WatchOutcome } from '@tenantry/watches';
import { Counter, Gauge, Histogram, type Registry, Summary } from 'prom-client';

type Change = NonNullable<WatchOutcome['metrics']>[number];
type Metric = Counter | Gauge | Histogram | Summary;

/** A role may name a metric after each object, and none is ever removed. */
const MOST_METRICS = 10_000;

/** The metrics of roles' `osdk_metric` tasks, under the names that the roles give them. */
export class OperatorMetrics {
  readonly #metrics = new Map<string, { type: Change['type']; metric: Metric }>();

  constructor(private readonly registry: Registry) {}

  /** Throws if the name is taken. */
  change(change: Change): void {
    const { name, add, set, observe } = change;
    const { type, metric } = this.#metrics.get(name) ?? this.#create(change);
    if (type !== change.type) throw new Error(`${name} is a ${type}; give the ${change.type} another name`);
    if (add !== undefined && 'inc' in metric) metric.inc(add);
    if (set !== undefined && 'set' in metric) metric.set(set);
    if (observe !== undefined && 'observe' in metric) metric.observe(observe);
  }

  #create({ name, help, type }: Change): { type: Change['type']; metric: Metric } {
    if (name.startsWith('tenantry_') || this.registry.getSingleMetric(name))
      throw new Error(`the name ${name} is Tenantry's own; choose another`);
    if (this.#metrics.size >= MOST_METRICS) throw new Error(`${name} is one more than ${MOST_METRICS} metrics`);
    const settings = { name, help: help || name, registers: [this.registry] };
    const metric = {
      counter: () => new Counter(settings),
      gauge: () => new Gauge(settings),
      histogram: () => new Histogram(settings),
      summary: () => new Summary({ ...settings, percentiles: [] }),
    }[type]();
    this.#metrics.set(name, { type, metric });
    return { type, metric };
  }
}
