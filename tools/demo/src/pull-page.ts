import assert from 'node:assert';
import { eventually, type GiteaUser } from '@tenantry/sandbox';
import { say } from './narrator.ts';
import type { Stage } from './stage.ts';

/** What a person does and sees on a pull request, through Gitea's API. */
export class PullPage {
  constructor(
    private readonly stage: Stage,
    private readonly number: number,
  ) {}

  async open(user: GiteaUser, branch: string, title: string): Promise<void> {
    // Gitea takes a moment to learn of a pushed branch.
    const request = { title, head: branch, base: 'main' };
    const pull = await eventually(() => this.#call<{ html_url: string }>('POST', 'pulls', request, user));
    say(`${user.name} opens ${pull.html_url}`);
  }

  async comment(user: GiteaUser, body: string): Promise<void> {
    await this.#call('POST', `issues/${this.number}/comments`, { body }, user);
    say(`${user.name} comments on #${this.number}: ${body.replaceAll('\n', ' ')}`);
  }

  /** Waits for Tenantry's comment on the topic to hold the text, and gives it without its hidden and folded parts. */
  async awaitComment(topic: 'preview' | 'result', text: string): Promise<string> {
    let found = '';
    await this.stage.service.waitUntil(async () => {
      const comments = await this.#call<{ body: string }[]>('GET', `issues/${this.number}/comments`);
      found = comments.find(({ body }) => body.startsWith(`<!-- tenantry:prod,staging:${topic}`))?.body ?? '';
      assert.ok(found.includes(text), `the ${topic} does not say "${text}":\n${found}`);
    });
    const visible = found.replace(/<!--.*-->|<details[^]*<\/details>|\u200b/g, '').trim();
    return visible.replace(/\n{3,}/g, '\n\n').replace(/^/gm, '│ ');
  }

  async #call<Body>(method: string, path: string, body?: object, user?: GiteaUser): Promise<Body> {
    const { gitea, repository } = this.stage;
    const response = await gitea.api(
      method,
      `/repos/${repository.owner}/${repository.name}/${path}`,
      body,
      user?.token,
    );
    assert.ok(response.status < 300, `Gitea answered ${response.status}: ${response.text}`);
    return response.body as Body;
  }
}
