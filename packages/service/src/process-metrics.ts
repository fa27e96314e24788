import { collectDefaultMetrics, Gauge, Registry } from 'prom-client';
import type { Problems } from './context.ts';

/** What every process serves, whatever its roles. */
export function createProcessMetrics(version: string, problems: Problems): Registry {
  const registry = new Registry();
  const registers = [registry];
  collectDefaultMetrics({ register: registry });
  new Gauge({
    name: 'tenantry_build_info',
    help: "Always 1. The label is Tenantry's version.",
    labelNames: ['version'],
    registers,
  }).set({ version }, 1);
  new Gauge({
    name: 'tenantry_ready',
    help: '1 while /readyz answers 200.',
    registers,
    collect() {
      this.set(Number(problems().length === 0));
    },
  });
  return registry;
}
