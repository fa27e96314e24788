import { explainUnit, openSource } from '@tenantry/commands';
import { colorsFor, formatExplanation, jsonText } from '@tenantry/report';
import { exitCodeOf } from '../exit-code.ts';
import type { ClusterOptions } from '../options.ts';
import { withScope } from '../scope.ts';
import { connectOnce, noCluster } from './connect.ts';
import type { OutputOptions } from './print.ts';
import { openWorkspace, type SourceOptions } from './workspace.ts';

export type ExplainOptions = SourceOptions & ClusterOptions & OutputOptions & { offline?: boolean };

export async function explain(id: string, source: string, options: ExplainOptions): Promise<number> {
  const explanation = await withScope(async (scope) => {
    const { origin, settings } = openWorkspace(scope, source, options);
    const connect = options.offline ? undefined : connectOnce(scope, options, origin.network);
    const snapshot = scope.use(await openSource({ ...origin, clusterOf: connect ?? noCluster }));
    return explainUnit(snapshot, id, { renderer: settings.renderer, connect });
  });
  const { stdout, env } = process;
  stdout.write(
    options.output === 'json' ? jsonText(explanation) : formatExplanation(explanation, colorsFor(stdout, env)),
  );
  return exitCodeOf({ units: [explanation], diagnostics: explanation.diagnostics });
}
