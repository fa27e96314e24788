import { textAt, valueAt } from '@tenantry/model';
import type { QueueName } from './job.ts';
import type { Seal } from './seal.ts';

export interface Request {
  type: string;
  /** The job may not start later than this. */
  expiresAt: number;
  /** The list on which the caller waits. */
  replyTo: string;
  instance?: string;
  /** One for each call. */
  inputs: unknown[];
}

export type CallResult =
  { outcome: 'done'; output: unknown } | { outcome: 'failed'; message: string; unreachable: boolean };

/** Each with the place of its call in the job. */
export type Answers = [index: number, answer: CallResult][];

/** To a request: `answered` or `expired`. To a question: a `Permit`. */
export type Reply = { outcome: 'answered'; answers: Answers } | { outcome: Permit };

/** `withdrawn` is a no that is nobody's fault: the caller has changed its mind. `expired` is any other. */
export type Permit = 'granted' | 'withdrawn' | 'expired';

/** Sent before the reply, by a worker that wants a permit to run the job. */
export interface PermitRequest {
  outcome: 'asking';
  /** It runs the job already, and only wants to know that it is still awaited. */
  running?: boolean;
  nonce: string;
  replyTo: string;
}

export function sealRequest(seal: Seal, queue: QueueName, id: string, request: Request): object {
  const { type, expiresAt, ...content } = request;
  return { type, expiresAt, sealed: seal.close(['job', queue, type, id, expiresAt], content) };
}

export function openRequest(seal: Seal, queue: QueueName, id: string, data: unknown): Request | undefined {
  const type = textAt(data, 'type');
  const expiresAt = valueAt(data, 'expiresAt');
  if (type === undefined || typeof expiresAt !== 'number') return undefined;
  const content = seal.open(['job', queue, type, id, expiresAt], valueAt(data, 'sealed'));
  return content ? { type, expiresAt, ...(content as Pick<Request, 'replyTo' | 'instance' | 'inputs'>) } : undefined;
}

export function sealReply(seal: Seal, id: string, reply: Reply | PermitRequest): string {
  return `${id} ${seal.close(['reply', id], reply)}`;
}

export function openReply(seal: Seal, text: string): { id: string; reply: Reply | PermitRequest } | undefined {
  const [id = '', sealed] = text.split(' ', 2);
  const reply = seal.open(['reply', id], sealed) as Reply | PermitRequest | undefined;
  return reply && { id, reply };
}
