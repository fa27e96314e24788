import type { Stages } from '@tenantry/pipeline';
import type { RenderReply } from '@tenantry/render';

/** Long enough for the first to have put its render into the cache. */
const KEPT_MS = 2000;

/**
 * One commit reaches all instances at once, so all would miss the cache. A chart that one is rendering with the same
 * inputs, the cluster's capabilities among them, is waited for instead. A render job touches no cluster.
 */
export class SharedRenders {
  readonly #started = new Map<string, { instance: string; replies: Promise<RenderReply[]> }>();

  for(instance: string, render: Stages['render']): Stages['render'] {
    return async (job) => {
      if ('build' in job) return render(job);
      const borrowed = new Map(
        job.items.flatMap((item) => {
          const started = this.#started.get(keyOf(item));
          return started && started.instance !== instance ? [[item, started.replies] as const] : [];
        }),
      );
      const renderOnly = async (items: typeof job.items): Promise<RenderReply[]> =>
        items.length > 0 ? render({ ...job, items }) : [];

      const own = job.items.filter((item) => !borrowed.has(item));
      const rendering = renderOnly(own);
      this.#offer(instance, own.map(keyOf), rendering);
      const replies = [...(await rendering)];
      const left: typeof job.items = [];
      for (const [item, theirs] of borrowed) {
        const reply = (await theirs).find((each) => keyOf(each) === keyOf(item));
        // A chart that draws random values is rendered for each, or the clusters would share their passwords.
        if (reply?.status === 'rendered' && !reply.secondRender) replies.push(reply);
        else left.push(item);
      }
      return [...replies, ...(await renderOnly(left))];
    };
  }

  #offer(instance: string, keys: readonly string[], rendering: Promise<RenderReply[]>): void {
    const started = { instance, replies: rendering.catch(() => []) };
    for (const key of keys) this.#started.set(key, started);
    const forget = (): void => {
      for (const key of keys) if (this.#started.get(key) === started) this.#started.delete(key);
    };
    void started.replies.then(() => setTimeout(forget, KEPT_MS).unref());
  }
}

function keyOf({ unit, digest }: { unit: string; digest: string }): string {
  return `${digest} ${unit}`;
}
