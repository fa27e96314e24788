import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

type Answer = { status: number; body?: string; headers?: Record<string, string> } | 'silence';

export interface ChatReceiver {
  readonly url: string;
  /** The secret part of `url`. */
  readonly key: string;
  /** The text of each message that it has taken. */
  readonly messages: readonly string[];
  readonly requests: readonly { path: string | undefined; at: number; authorization: string | undefined }[];
  /** Answers to give first, one for each request. */
  readonly script: Answer[];
  stop(): void;
}

/** A stand-in for Slack's incoming webhook. It answers `ok` to a JSON POST with `text`, and to all else one word. */
export async function startChatReceiver(): Promise<ChatReceiver> {
  const key = randomBytes(12).toString('hex');
  const path = `/services/T0000/B0000/${key}`;
  const messages: string[] = [];
  const requests: ChatReceiver['requests'][number][] = [];
  const script: Answer[] = [];

  async function answerTo(request: IncomingMessage): Promise<Answer> {
    const { method, url, headers } = request;
    const payload = (await json(request).catch(() => undefined)) as { text?: unknown } | undefined;
    requests.push({ path: url, at: performance.now(), authorization: headers.authorization });
    const scripted = script.shift();
    if (scripted) return scripted;
    if (url !== path) return { status: 404, body: 'no_service' };
    if (!payload || method !== 'POST' || headers['content-type'] !== 'application/json') {
      return { status: 400, body: 'invalid_payload' };
    }
    if (typeof payload.text !== 'string' || payload.text === '') return { status: 400, body: 'no_text' };
    messages.push(payload.text);
    return { status: 200, body: 'ok' };
  }

  const server = createServer((request, response) => {
    void answerTo(request).then((answer) => {
      if (answer !== 'silence') response.writeHead(answer.status, answer.headers).end(answer.body);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
  return { url, key, messages, requests, script, stop: () => server.close().closeAllConnections() };
}
