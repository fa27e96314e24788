import { clip, count, parseJson } from '@tenantry/model';
import { describeNetworkError, type Network, readBody } from '@tenantry/net';
import * as z from 'zod';
import type { Finding } from './finding.ts';

const TIMEOUT_MS = 10_000;
const MOST_BYTES = 4 * 1024 * 1024;
const LONGEST_QUOTE = 200;

const Series = z.object({ metric: z.record(z.string(), z.string()) });
const Answer = z.discriminatedUnion('status', [
  z.object({ status: z.literal('error'), error: z.string() }),
  z.object({ status: z.literal('success'), data: z.object({ result: z.array(z.unknown()) }) }),
]);

/** A server that cannot be asked has not said that all is well. */
export async function askPrometheus(
  network: Network,
  { url, query }: { url: string; query: string },
): Promise<Finding | undefined> {
  const subject = `the query ${clip(query, LONGEST_QUOTE)}`;
  const unanswered = (cause: string): Finding => {
    return {
      subject,
      severity: 'unhealthy',
      message: `Prometheus did not answer ${subject}: ${cause}`,
      isUnknown: true,
    };
  };
  const address = new URL(url);
  address.pathname = `${address.pathname.replace(/\/$/, '')}/api/v1/query`;
  address.searchParams.set('query', query);
  try {
    const response = await network.fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MS), redirect: 'manual' });
    const body = await readBody(response, MOST_BYTES);
    if (!body) return { subject, severity: 'failed', message: `${subject} gives more series than can be read` };
    const isJson = response.headers.get('content-type')?.includes('json') === true;
    const answer = isJson ? Answer.safeParse(parseJson(body.toString())).data : undefined;
    if (!answer) return unanswered(`${address.host} gave HTTP ${response.status} and no result; check the url`);
    if (answer.status === 'error') return unanswered(clip(answer.error, LONGEST_QUOTE));
    const { result } = answer.data;
    if (result.length === 0) return undefined;
    const labels = Series.safeParse(result[0]).data?.metric;
    const example = Object.entries(labels ?? {}).map(([name, value]) => `${name}=${value}`);
    const what = labels ? `${count(result.length, 'result')}, such as {${example.join(', ')}}` : 'a number, not series';
    return { subject, severity: 'failed', message: `${subject} gives ${clip(what, LONGEST_QUOTE)}` };
  } catch (error) {
    return unanswered(describeNetworkError(error));
  }
}
